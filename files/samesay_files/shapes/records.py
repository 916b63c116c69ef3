"""Objects with another program's names: intents.json, instruction data, QnA Maker and MaxKB."""

import re
from collections.abc import Sequence
from typing import Any

from samesay import InvalidArgumentError
from samesay_files.columns import as_json, fields_named, folded
from samesay_files.shapes.rows import Row, Rows, within_file

# In a table these are often something else, so they count only in JSON and YAML, and only if no
# key has a usual name.
UNUSUAL_NAMES = dict.fromkeys(
    ("patterns", "pattern", "examples", "trainingphrases", "instruction"), "question"
) | dict.fromkeys(("responses", "replies", "output"), "answer")

_SPEAKER_KEYS = "role", "from", "speaker", "sender"
_BOTS = "assistant", "bot", "gpt", "agent"
_QNA_COLUMNS = ["Question", "Answer", "Source", "Metadata"]
_QNA_FOLLOW_UPS = frozenset(
    (
        "prompts",
        "context",
        "dialog",
        "iscontextonly",
        "suggestedquestions",
        "changestatus",
        "alternatequestionclusters",
        "activelearningsuggestions",
    )
)
_QNA_PAIRS = re.compile(r"[^:|{]+:[^|]*(\|[^:|]+:[^|]*)*")
_MAXKB = re.compile(r"(?:分段|章[节節]|section)(?:(?P<title>[标標][题題]|title)|[内內]容|content)")


def names_in(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(key for _, values in rows for key in values))


def read_objects(found: Rows, is_text_given: bool) -> None:
    """Changes the rows of JSON or YAML in place."""
    _check_no_dialogue(found.rows)
    names = names_in(found.rows)
    keys = {folded(name): name for name in names}
    usual = {field for name in names if folded(name) != "title" for field in fields_named(name)}
    if "answer" in usual:
        found.known_as.clear()
    unusual = {keys[key]: role for key, role in UNUSUAL_NAMES.items() if key in keys}
    questions = [name for name, role in unusual.items() if role == "question"]
    questions += [keys[key] for key in ("utterances", "input") if key in keys]
    if "answer" not in usual:
        found.known_as |= {name: role for name, role in unusual.items() if role == "answer"}
    if "text" not in usual and questions and not is_text_given:
        found.known_as[questions[0]] = "text"
        if folded(questions[0]) in ("instruction", "input"):
            _read_instructions(found, questions[0], keys.get("input", ""))
        else:
            _read_intents(found, questions[0], keys.get("tag"))
    elif keys.keys() >= {"id", "questions", "answer"} and any(
        isinstance(values.get(keys["questions"]), list) for _, values in found.rows
    ):
        _read_qna_maker(found)


def read_export(found: Rows, names: list[str]) -> list[str]:
    """Changes a table's rows in place if another program wrote it, and returns its columns."""
    keys = {folded(name): name for name in names}
    if any("variants" in fields_named(name) for name in names):
        return names
    if keys.keys() >= {"qnaid", "question", "answer"} or names[:4] == _QNA_COLUMNS:
        found.notes.append("QnA Maker")
        found.known_as[keys.get("qnaid", "")] = "id"
        for _, values in found.rows:
            values[keys["answer"]] = re.sub(r"(\\r)?\\n", "\n", values[keys["answer"]]).strip()
        _read_qna_maker(found)
        return [name for name in names if folded(name) not in _QNA_FOLLOW_UPS]
    if is_maxkb(names):
        found.notes.append("MaxKB")
        _read_maxkb(found, names)
        return names_in(found.rows)
    return names


def is_maxkb(names: Sequence[str]) -> bool:
    fields = {field for name in names for field in fields_named(name)}
    return "content" in _maxkb_columns(names) and "text" in fields and "answer" not in fields


def _check_no_dialogue(rows: Sequence[Row]) -> None:
    for key in _SPEAKER_KEYS:
        speakers = {str(values[key]).lower(): place for place, values in rows if key in values}
        bots = [speakers[name] for name in _BOTS if name in speakers]
        is_answered = bots and any("answer" in fields_named(name) for name in names_in(rows))
        if bots and len(speakers) > 1 and not is_answered:
            raise InvalidArgumentError(
                f"{bots[0]} is a turn of a conversation; write each exchange as one object, with "
                'a "question" and an "answer"'
            )


def _read_intents(found: Rows, wordings: str, tag: str | None) -> None:
    if tag:
        found.known_as[tag] = "intent"  # which loses to a real id
    # A chatbot keeps its reply to what it doesn't understand under an intent with no patterns.
    is_empty = [values.get(wordings) in ([], [""]) for _, values in found.rows]
    _skip(found, "intents with no wordings", is_empty)


def _read_instructions(found: Rows, instruction: str, given: str) -> None:
    _skip(found, "replies that follow a history", [bool(v.get("history")) for _, v in found.rows])
    # One instruction for every row, such as "Answer the customer", is no part of a question.
    instructions = {str(values.get(instruction)) for _, values in found.rows}
    is_shared = len(instructions) == 1 < len(found.rows)
    for _, values in found.rows:
        values.pop("history", None)
        if given != instruction and (more := values.pop(given, None)) not in (None, ""):
            start = "" if is_shared else values.get(instruction) or ""
            values[instruction] = f"{start}\n{more}".strip()


def _read_qna_maker(found: Rows) -> None:
    is_follow_up = [_is_context_only(values) for _, values in found.rows]
    _skip(found, "answers that are only for a follow-up", is_follow_up)
    for _, values in found.rows:
        for name in list(values):
            if folded(name) in _QNA_FOLLOW_UPS:
                del values[name]
            elif folded(name) == "metadata":
                values[name] = _qna_metadata(as_json(values[name]))


def _is_context_only(values: dict[str, Any]) -> bool:
    holders = [values, *(own for own in values.values() if isinstance(own, dict))]
    return any(
        key.lower() == "iscontextonly" and str(own).lower() == "true"
        for holder in holders
        for key, own in holder.items()
    )


def _qna_metadata(value: Any) -> Any:
    if isinstance(value, str) and _QNA_PAIRS.fullmatch(value):
        pairs = (pair.partition(":") for pair in value.split("|"))
        return {name.strip(): own.strip() for name, _, own in pairs}
    if isinstance(value, list) and all(
        isinstance(own, dict) and own.keys() == {"name", "value"} for own in value
    ):
        return {str(own["name"]): own["value"] for own in value}
    return value


def _maxkb_columns(names: Sequence[str]) -> dict[str, str]:
    matches = {name: _MAXKB.fullmatch(folded(name)) for name in names}
    return {"title" if own["title"] else "content": name for name, own in matches.items() if own}


def _read_maxkb(found: Rows, names: list[str]) -> None:
    """A row is a passage. Its questions are optional, and without any its title stands in."""
    columns = _maxkb_columns(names)
    questions = next(name for name in names if "text" in fields_named(name))
    found.known_as |= {columns["content"]: "answer", "title": ""}
    _skip(found, "rows with no content", [not own[columns["content"]] for _, own in found.rows])
    for _, values in found.rows:
        values["title"] = values.pop(columns.get("title", "title"), "")
        values[questions] = values[questions].split("\n") if values[questions] else values["title"]


def _skip(found: Rows, what: str, are_skipped: list[bool]) -> None:
    rows = list(zip(found.rows, are_skipped, strict=True))
    found.note_skipped(what, [within_file(row.place) for row, is_skipped in rows if is_skipped])
    found.rows = [row for row, is_skipped in rows if not is_skipped]
