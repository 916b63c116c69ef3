"""Text whose lines are marked "Q:" and "A:", or "问：" and "答："."""

import re
from dataclasses import dataclass, field
from itertools import islice, pairwise
from pathlib import Path

from samesay import InvalidArgumentError
from samesay_files.shapes.rows import Row, Rows, asks, category_of

_QUESTION = r"q|question|[问問][题題]?|提[问問]"
_ANSWER = r"a|ans|answer|答[案复覆]?|回[答复覆]|解答"
_NUMBER = r"(?P<number> ?[\d一二三四五六七八九十]{1,5})?"


def _mark(words: str) -> re.Pattern[str]:
    return re.compile(
        r"\s{0,8}(?:(?:[-*>•]|#{1,6}) )?(?P<bold>\*\*|__)?(?:[(（]?\d{1,5}[.、)）] ?)?"
        rf"(?P<bracket>[【\[])?(?:{words}){_NUMBER}(?P<early>\*\*|__)?"
        r"(?(bracket)[】\]][:：]?|(?: ?[:：、]|[.)](?=\s)|(?(number)\.|(?!))))"
        r"(?(early)|(?(bold)(?P<late>\*\*|__)?))\s*",
        re.IGNORECASE,
    )


QUESTION_MARK, ANSWER_MARK = _mark(_QUESTION), _mark(_ANSWER)
_ANSWER_IN_LINE = re.compile(rf"(?<=[\s?？。])(?:{_ANSWER})\d*[:：]\s*", re.IGNORECASE)
_FENCE = re.compile(r"\s*(```|~~~)[^`]*")
_RULE = re.compile(r"\s*([-=*_—] ?){3,}")
_TITLE = re.compile(
    r"#{1,6} (.{1,80})|[【\[](.{1,40})[】\]]|[-=*]{2,9} ?(\w[\w &]{0,40})[-=*]{2,9}"
    r"|[一二三四五六七八九十]{1,3}、(\w{1,12})"
    r"|([A-Z][A-Za-z&]*(?: [A-Za-z&]+){0,3}|[一-鿿]{2,8})[:：]?"
)
_MOST_TITLE_LINES = 30


@dataclass
class _Pair:
    line: int
    number: str
    questions: list[str]
    before_answer: list[str] = field(default_factory=list)
    answer: list[str] | None = None  # until its mark has come

    @property
    def last_lines(self) -> list[str]:
        return self.before_answer if self.answer is None else self.answer


def is_marked(text: str) -> bool:
    """A list in which every line is a marked question is only a list."""
    lines = list(islice(filter(str.strip, text[:100_000].split("\n")), 200))
    marked = [place for place, line in enumerate(lines) if QUESTION_MARK.match(line)]
    if not marked or marked[0] > _MOST_TITLE_LINES:
        return False
    if any(ANSWER_MARK.match(line) for line in lines) or _ANSWER_IN_LINE.search(lines[marked[0]]):
        return True
    return len(marked) > 1 and all(after - before > 1 for before, after in pairwise(marked))


def marked_rows(file: Path, text: str) -> Rows:
    above, pairs = _pairs(file, text.split("\n"))
    found, titles = Rows(notes=["marked questions and answers"]), []
    # Above the first question, one title is the file's, and a second is a category's.
    title = _take_title(above)
    for pair in pairs:
        question = "\n".join([pair.questions[-1], *pair.before_answer]).strip()
        if pair.answer is None:  # whatever follows the question answers it
            question, _, rest = question.partition("\n")
            pair.answer = ["", *rest.split("\n")]
        category = category_of([title] if title else [])
        if pair is not pairs[-1] and (next_title := _take_title(pair.answer)):
            titles.append(title := next_title)
        values = {"question": [*pair.questions[:-1], question], "answer": _joined(pair.answer)}
        found.rows.append(Row(f"{file}, line {pair.line}", values | category))
    found.note_skipped("titles", [line.strip() for line in above if line.strip()] + titles)
    return found


def _pairs(file: Path, lines: list[str]) -> tuple[list[str], list[_Pair]]:
    above: list[str] = []
    pairs: list[_Pair] = []
    fence, is_spaced = 0, _is_spaced(lines)
    for number, line in enumerate(lines, 1):
        last = pairs[-1] if pairs else None
        if _FENCE.fullmatch(line) or (not fence and _opens_fence_after_mark(line)):
            fence = 0 if fence else number
        is_code = 0 < fence < number
        if not is_code and (mark := QUESTION_MARK.match(line)):
            question, *answer = _ANSWER_IN_LINE.split(after_mark(mark), maxsplit=1)
            pair = _Pair(number, mark["number"] or "", [question.strip()], answer=answer or None)
            if (
                last
                and last.answer is None
                and not last.before_answer
                and last.number == pair.number
            ):
                if not is_spaced:
                    raise InvalidArgumentError(
                        f"{file}, line {number - 1}: this question has no answer, or shares the "
                        "next one's; put a blank line after each entry to show which"
                    )
                pair.line, pair.questions = last.line, last.questions
                pair.questions.append(question.strip())
                pairs.pop()
            pairs.append(pair)
        elif (
            not is_code
            and (mark := ANSWER_MARK.match(line))
            and _is_answer(file, number, mark, last)
        ):
            pairs[-1].answer = [after_mark(mark)]
        else:
            (last.last_lines if last else above).append(line)
    if fence:
        raise InvalidArgumentError(f"{file}, line {fence}: this code fence is never closed")
    return above, pairs


def _is_answer(file: Path, line: int, mark: re.Match[str], pair: _Pair | None) -> bool:
    """Otherwise it is a part of a text, as "A." is in a list of choices."""
    if pair and pair.answer is None:
        if pair.number and mark["number"] and pair.number.strip() != mark["number"].strip():
            raise InvalidArgumentError(
                f"{file}, line {line}: this answer's number is not that of the question above it"
            )
        return True
    is_choice = re.fullmatch(r"\W*a\W*", mark[0], re.IGNORECASE) and not re.search("[:：]", mark[0])
    is_after_a_colon = pair and pair.last_lines[-1].rstrip().endswith((":", "："))
    if is_choice or is_after_a_colon:
        return False
    raise InvalidArgumentError(
        f'{file}, line {line}: this answer has no question of its own; start one with "Q:" above '
        "it, or take its mark away"
    )


def _opens_fence_after_mark(line: str) -> bool:
    mark = ANSWER_MARK.match(line) if "```" in line else None
    return bool(mark and _FENCE.fullmatch(line, mark.end()))


def _is_spaced(lines: list[str]) -> bool:
    """Whether a blank line follows each answer, so that questions with none between are one."""
    is_answered = False
    for before, line in pairwise(["", *lines]):
        if QUESTION_MARK.match(line):
            if is_answered and before.strip():
                return False
            is_answered = False
        is_answered = is_answered or bool(ANSWER_MARK.match(line))
    return True


def after_mark(mark: re.Match[str]) -> str:
    """With no end of the bold type that the mark began."""
    text = mark.string[mark.end() :]
    is_open = mark["bold"] and not mark["early"] and not mark["late"]
    return text.replace(mark["bold"], "", 1) if is_open else text


def _take_title(lines: list[str]) -> str:
    """Removes a title from the end: a short line that stands alone, and that nothing leads to."""
    _drop_ending(lines)
    if not lines or not (title := _TITLE.fullmatch(lines[-1].strip())):
        return ""
    before = "\n".join(lines[:-1]).rstrip()
    is_alone = before and (not lines[-2].strip() or lines[-1].startswith("#"))
    if not lines[-1].startswith("##") and (not is_alone or before.endswith((":", "：", ",", "，"))):
        return ""
    lines.pop()
    return next(filter(None, title.groups())).strip()


def _drop_ending(lines: list[str]) -> None:
    while lines and (not lines[-1].strip() or _RULE.fullmatch(lines[-1].rstrip())):
        lines.pop()


def _joined(lines: list[str]) -> str:
    _drop_ending(lines)
    return "\n".join(lines).strip()


def check_no_unmarked_answers(file: Path, lines: list[str]) -> None:
    """In what would be read as a question a line."""
    lines = lines[1:] if lines and not asks(lines[0]) else lines  # a title
    asked = [place for place, line in enumerate(lines) if asks(line)]
    replies = [line for place in asked for line in lines[place + 1 : place + 2] if not asks(line)]
    statements = sum(line.endswith((".", "。", "!", "！")) for line in replies)
    if len(asked) > 1 and not asked[0] and len(replies) == len(asked) < 2 * statements:
        raise InvalidArgumentError(
            f'{file} seems to have an answer under each question; start them with "Q:" and "A:", '
            "or give --separator none if each line is one question"
        )
