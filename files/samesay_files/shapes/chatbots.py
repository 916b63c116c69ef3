"""Rasa's training data, ChatterBot's corpus files, and chats for fine-tuning."""

import re
from pathlib import Path
from typing import Any

from samesay import InvalidArgumentError
from samesay.checks import quote
from samesay_files.columns import as_text
from samesay_files.shapes.rows import Row, Rows, category_of, within_file

# [text](entity), [text]{"entity": ...} and [text][{"entity": ...}, ...]
_ENTITY = re.compile(r"\[([^][]+)\](?:\([^()]+\)|\{[^{}]+\}|\[\s*\{[^][]*\])")
_NOT_INTENTS = "synonym", "regex", "lookup"
_SETUP = "system", "developer"
_LATER_TURNS = "turns after the first reply"


def chatbot_rows(file: Path, document: dict[str, Any]) -> Rows | None:
    """None if the document is neither's."""
    if isinstance(document.get("nlu"), list):
        return _rasa(file, document)
    if any(name.startswith("utter_") for name in _mapping(document.get("responses"))):
        raise InvalidArgumentError(
            f"{file} has Rasa's responses but no examples; put its responses in the file that "
            "has nlu, and import that"
        )
    if any(isinstance(own, list) for own in _items(document.get("conversations"))):
        return _chatterbot(file, document)
    return None


def _rasa(file: Path, document: dict[str, Any]) -> Rows:
    found, skipped = Rows(notes=["Rasa"]), []
    actions, responses = _actions_by_rule(document), _mapping(document.get("responses"))
    for number, item in enumerate(document["nlu"], 1):
        place, item = f"{file}, item {number}", _mapping(item)
        if kind := next((own for own in _NOT_INTENTS if own in item), None):
            skipped.append(f"{kind} {item[kind]}")
            continue
        if not isinstance(intent := as_text(item.get("intent")), str):
            raise InvalidArgumentError(f"{place}: an item under nlu needs an intent and examples")
        if not (examples := _examples(place, item.get("examples"))):
            skipped.append(intent)
            continue
        values = {"intent": intent, "examples": examples}
        if responses:  # or else stored answers are kept
            names = actions.get(intent, [f"utter_{intent}"])
            values["responses"] = _answers([responses.get(name) for name in names])
        found.rows.append(Row(place, values))
    found.note_skipped("items that hold no question", skipped)
    return found


def _examples(place: str, examples: Any) -> list[str]:
    if isinstance(examples, str):
        lines = [line.strip() for line in examples.split("\n") if line.strip()]
        texts = [line[1:] for line in lines if line.startswith("-")]
        if odd := [line for line in lines if not line.startswith(("-", "#"))]:
            raise InvalidArgumentError(f'{place}: the example {quote(odd[0])} must start with "-"')
    else:
        texts = [as_text(_mapping(own).get("text", own)) for own in _items(examples)]
    if not all(isinstance(text, str) for text in texts):
        raise InvalidArgumentError(f"{place}: each example must be a text")
    return [_ENTITY.sub(r"\1", text).strip() for text in texts if text.strip()]


def _actions_by_rule(document: dict[str, Any]) -> dict[str, list[str]]:
    """What a rule says in reply to an intent, where it holds whatever came before."""
    actions = {}
    for rule in map(_mapping, _items(document.get("rules"))):
        first, *later = map(_mapping, _items(rule.get("steps")) or [{}])
        names = [str(step.get("action")) for step in later]
        is_plain = first.keys() == {"intent"} and "condition" not in rule
        if is_plain and names and all(name.startswith("utter_") for name in names):
            actions[str(first["intent"])] = names
    return actions


def _answers(responses: list[Any]) -> list[str]:
    """Each response has variations, of which Rasa says one. Several responses are all said."""
    texts = [
        [
            str(as_text(own["text"]))
            for own in map(_mapping, _items(variations))
            if own.get("text") is not None and not own.get("condition") and not own.get("channel")
        ]
        for variations in responses
    ]
    return texts[0] if len(texts) == 1 else ["\n\n".join(own[0] for own in texts if own)]


def _chatterbot(file: Path, document: dict[str, Any]) -> Rows:
    """Each statement replies to the one before it, so only the first needs no context."""
    found, cut = Rows(notes=["ChatterBot"]), []
    category = category_of([str(own) for own in _items(document.get("categories"))[:1]])
    replies: dict[str, list[str]] = {}
    for number, conversation in enumerate(document["conversations"], 1):
        place, turns = f"{file}, conversation {number}", _items(conversation)
        exchange = [list(map(as_text, _items(turn) or [turn])) for turn in turns[:2]]
        if len(exchange) < 2 or not all(isinstance(t, str) for turn in exchange for t in turn):
            raise InvalidArgumentError(
                f"{place} must be a list of two or more texts; check its dashes, and put quotes "
                "round a text that holds a colon"
            )
        questions, answers = exchange
        if (key := "\n".join(questions)) not in replies:
            values = {"questions": questions, "responses": replies.setdefault(key, [])}
            found.rows.append(Row(place, values | category))
        replies[key] += answers
        if len(turns) > 2:
            cut.append(f"conversation {number}")
    found.note_skipped(_LATER_TURNS, cut)
    return found


def chat_rows(items: list[tuple[str, Any]]) -> Rows | None:
    """Of objects with `messages`, each of which has a role and content. None for anything else."""
    if not items or not all(_mapping(item).keys() == {"messages"} for _, item in items):
        return None
    found, cut = Rows(notes=["chats"]), []
    for place, item in items:
        turns = [
            own for own in map(_mapping, _items(item["messages"])) if own.get("role") not in _SETUP
        ]
        if [own.get("role") for own in turns[:2]] != ["user", "assistant"]:
            raise InvalidArgumentError(
                f"{place}: its messages must start with a user's, and then an assistant's"
            )
        question, answer = (own.get("content") for own in turns[:2])
        found.rows.append(Row(place, {"question": question, "answer": answer}))
        if len(turns) > 2:
            cut.append(within_file(place))
    found.note_skipped(_LATER_TURNS, cut)
    return found


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
