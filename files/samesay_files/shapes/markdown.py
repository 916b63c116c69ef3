"""Markdown with a heading for each question. An answer keeps its Markdown."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from samesay import InvalidArgumentError
from samesay.checks import quote
from samesay_files.shapes.marked_lines import (
    ANSWER_MARK,
    QUESTION_MARK,
    after_mark,
    is_marked,
    marked_rows,
)
from samesay_files.shapes.rows import Row, Rows, asks, category_of, may_ask

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n[\w-]+:.*?\n---[ \t]*(?=\n)", re.DOTALL)
# Many editors show a heading that has no space after its marks, or another kind of space.
_UNSPACED = re.compile(r"^(#{2,6}(?=[^# \t\n])|#(?=[\xa0\u3000]))", re.MULTILINE)
_BOLD_LINE = re.compile(r"(?:\d{1,4}[.、] ?)?(\*\*|__)[^*_].*[?？] ?\1")
_SUMMARY = re.compile(r"(?:<details[^<>]*>\s*)?<summary[^<>]*>(.*)</summary>")
_DETAILS_TAG = re.compile(r"\s*</?details[^<>]*>\s*")
_NUMBERING = re.compile(
    r"^(\d+(\.\d+)*([.)] |[.、）](?!\d))|\d+(\.\d+)+ (?=[A-Z一-鿿])|[一二三四五六七八九十]+、)"
)
_ANCHOR = re.compile(r"\{ ?#[\w-]+ ?\}$")
_FAQ = re.compile(r"faq|q ?& ?a|questions|常[见見][问問][题題]|[问問]答", re.IGNORECASE)
_FAQ_TITLE = re.compile(
    r".{0,30}(\bfaqs?|asked questions|常[见見][问問][题題](解答)?)\W*", re.IGNORECASE
)
_OTHER_FORMAT = re.compile(r"(intent|synonym|regex|lookup):\S|\? ")  # Rasa 1, and .qna
# A rule, a link within the page as in "Back to top" or a table of contents, or an anchor.
_NO_CONTENT = re.compile(
    r"[\W\d_]*(\[[^][]*\]\(#[^()]*\)|<a (name|id)=[^<>]*></a>)\W*|\s*([-*_] *){3,}|\s*"
)
_FORMATTING = re.compile(r"</?(a|b|i|em|strong|span|code|font|img|br|h\d)\b|<!--", re.IGNORECASE)
_INLINE = MarkdownIt()
_LOWEST = 7  # the level of a question that is no heading


@dataclass
class _Heading:
    text: str
    level: int
    start: int
    body_start: int
    is_marked: bool = False
    body_end: int = 0  # at the next heading
    end: int = 0  # at the next heading that is not under it
    children: list[_Heading] = field(default_factory=list)

    @property
    def asks(self) -> bool:
        return self.is_marked or asks(self.text) or "？" in self.text or "? " in self.text

    def below(self) -> Iterator[_Heading]:
        for child in self.children:
            yield child
            yield from child.below()


def markdown_rows(file: Path, text: str) -> Rows:
    if front := _FRONT_MATTER.match(text):
        text = "\n" * front[0].count("\n") + text[front.end() :]
    lines: list[str | None] = [*text.split("\n")]  # None where a line is not shown
    headings = _headings(file, text, lines)
    shown = "\n".join(line or "" for line in lines)
    marked = sum(bool(QUESTION_MARK.match(own)) for own in lines if own and own[0] != "#")
    if marked > 2 * sum(own.asks for own in headings if own.level < _LOWEST) and is_marked(shown):
        return marked_rows(file, shown)
    return _Page(file, lines, _tree(headings, len(lines))).read()


def _headings(file: Path, text: str, lines: list[str | None]) -> list[_Heading]:
    """Also hides the comments among the lines."""
    tokens = MarkdownIt().disable("inline").parse(_UNSPACED.sub(r"\1 ", text))
    has_hashes = any(own.type == "heading_open" and own.markup == "##" for own in tokens)
    headings, others = [], []
    for place, token in enumerate(tokens):
        if token.level or not token.map:
            continue
        start, end = token.map
        if token.type == "heading_open":
            written = tokens[place + 1].content
            # A rule just under an answer's last line would make that line a heading.
            if token.markup != "-" or not has_hashes:
                headings.append(_heading(file, written, int(token.tag[1]), start, end))
        elif token.type == "fence":
            _check_closed(file, token)
        elif token.content.lstrip().startswith("<!--") and token.content.rstrip().endswith("-->"):
            lines[start:end] = [None] * (end - start)
        elif token.type in ("paragraph_open", "html_block"):
            others += [(row, (lines[row] or "").strip()) for row in range(start, end)]
    lower = [
        _heading(file, summary[1] if summary else line, _LOWEST, row, row + 1)
        for row, line in others
        if (summary := _SUMMARY.fullmatch(line)) or _BOLD_LINE.fullmatch(line)
    ]
    asking = sum(own.asks for own in headings)
    if asking > 1 or sum(own.asks for own in lower) <= asking:
        return headings
    for row, line in others:
        lines[row] = None if _DETAILS_TAG.fullmatch(line) else lines[row]
    return sorted(headings + lower, key=lambda own: own.start)


def _heading(file: Path, written: str, level: int, start: int, end: int) -> _Heading:
    if _OTHER_FORMAT.match(written):
        raise InvalidArgumentError(
            f"{file}, line {start + 1}: {quote(written)} is a chatbot's notation, not a question; "
            "export the file as YAML, JSON or TSV"
        )
    parts = _INLINE.parseInline(_ANCHOR.sub("", written))[0].children or []
    shown = (
        " " if part.type == "softbreak" else part.content
        for part in parts
        if part.type != "image"
        and not _FORMATTING.match(part.content if part.type == "html_inline" else "")
    )
    text = _NUMBERING.sub("", "".join(shown).strip()).strip()
    mark = QUESTION_MARK.match(text)
    return _Heading(text[mark.end() :] if mark else text, level, start, end, is_marked=bool(mark))


def _check_closed(file: Path, fence: Token) -> None:
    start, end = fence.map or (0, 0)
    is_open = len(fence.content.removesuffix("\n").split("\n")) == end - start - 1
    if is_open and re.search(r"^#+ ", fence.content, re.MULTILINE):
        raise InvalidArgumentError(f"{file}, line {start + 1}: this code fence is never closed")


def _tree(headings: list[_Heading], lines: int) -> _Heading:
    path = [root := _Heading("", 0, 0, 0, body_end=lines, end=lines)]
    for heading in headings:
        path[-1].body_end = heading.start
        while path[-1].level >= heading.level:
            path.pop().end = heading.start
        heading.body_end = heading.end = lines
        path[-1].children.append(heading)
        path.append(heading)
    return root


class _Page:
    """Tells questions from the titles above them, and from the headings within their answers."""

    def __init__(self, file: Path, lines: list[str | None], root: _Heading) -> None:
        self._file, self._lines = file, lines
        self._found = Rows(notes=["Markdown"])
        self._skipped: list[str] = []
        self._taken: list[_Heading] = []
        names = [file.name, *(own.text for own in root.children[:1])]
        self._is_faq = any(map(_FAQ.search, names))
        has_title = len(root.children) == 1 and self._is_title(root.children[0])
        self._root = root.children[0] if has_title else root
        headings = list(self._root.below())
        self._has_marks = any(own.asks for own in headings)
        self._levels = {own.level for own in headings if self._asks(own)}
        if not self._levels and self._is_faq:
            levels = Counter(own.level for own in headings if self._text(own, own.body_end))
            self._levels = {level for level, _ in levels.most_common(1)}

    def read(self) -> Rows:
        self._read_under(self._root, [])
        asking = sum(own.asks or may_ask(own.text) for own in self._taken)
        has_faq = any(_FAQ_TITLE.fullmatch(own.text) for own in self._root.below())
        sections = len(self._taken) + (0 if has_faq else len(self._skipped))
        if not self._taken or (2 * asking < sections and not self._is_faq):
            raise InvalidArgumentError(
                f"{self._file}: its headings don't seem to be questions; give each question a "
                'heading that ends in "?", or start questions and answers with "Q:" and "A:"'
            )
        self._found.note_skipped("sections that ask nothing", self._skipped)
        return self._found

    def _is_title(self, only: _Heading) -> bool:
        return any(own.asks for own in only.below()) if only.asks else bool(only.children)

    def _asks(self, heading: _Heading) -> bool:
        return heading.asks if self._has_marks else may_ask(heading.text)

    def _read_under(self, parent: _Heading, titles: list[str]) -> None:
        is_among_questions = self._is_faq or any(map(self._asks, parent.children))
        for heading in parent.children:
            has_text = bool(self._text(heading, heading.body_end))
            if self._is_category(heading, has_text):
                if has_text and heading.asks:
                    self._add(heading, heading.body_end, titles)
                elif has_text:
                    self._skipped.append(heading.text)
                is_named = _FAQ_TITLE.fullmatch(heading.text)
                self._read_under(heading, titles if is_named else [*titles, heading.text])
            elif self._asks(heading) or (
                is_among_questions
                and heading.level in self._levels
                and self._text(heading, heading.end)
                and not _FAQ_TITLE.fullmatch(heading.text)
            ):
                self._add(heading, heading.end, titles)
            else:
                self._skipped.append(heading.text)

    def _is_category(self, heading: _Heading, has_text: bool) -> bool:
        below = list(heading.below())
        if self._asks(heading):
            return any(own.asks for own in below)
        is_above_questions = any(own.level in self._levels for own in below)
        return any(map(self._asks, below)) or (
            is_above_questions and (heading.level not in self._levels or not has_text)
        )

    def _add(self, heading: _Heading, end: int, titles: list[str]) -> None:
        place, answer = f"{self._file}, line {heading.start + 1}", self._text(heading, end)
        if not self._has_marks and not may_ask(heading.text) and _has_questions(answer):
            raise InvalidArgumentError(
                f"{place}: there seem to be questions under {quote(heading.text)}; give each one "
                "a heading"
            )
        if (mark := ANSWER_MARK.match(answer)) and re.search("[:：】]", mark[0]):
            answer = after_mark(mark)
        self._taken.append(heading)
        values = {"question": heading.text, "answer": answer} | category_of(titles)
        self._found.rows.append(Row(place, values))

    def _text(self, heading: _Heading, end: int) -> str:
        lines = [line for line in self._lines[heading.body_start : end] if line is not None]
        while lines and len(lines[-1]) < 300 and _NO_CONTENT.fullmatch(lines[-1]):
            lines.pop()
        return "\n".join(lines).strip("\n").rstrip()


def _has_questions(text: str) -> bool:
    """As a list's items or a table's cells."""
    return any(asks(part.strip()) for part in re.split(r"[\n|<]", text))
