"""Tells a text's format where its name can't: a pipe has no ending, and .txt may hold anything."""

import re
from typing import Literal

from samesay_files.shapes.marked_lines import QUESTION_MARK, is_marked

Prose = Literal["yaml", "markdown", "marked"]

_SAMPLE_CHARACTERS = 20_000
_HEADING = re.compile(r"^#{1,6} ", re.MULTILINE)
_ASKING_HEADING = re.compile(r"^#[# ].*[?？]\W{0,4}$", re.MULTILINE)
_KEY = r"[^\s#-][^\n:]{0,200}:"
_YAML = re.compile(
    rf"(?:(?:#.*|---|%YAML.*| *|[\w-]+: .*)\n)*+"  # comments, and settings such as `version`
    rf"(?:{_KEY} *\n\s*(?:- | {_KEY}\s)|- {_KEY}(?: .*)?\n +\S|(?:- )?[^\n:]*[?？]['\"]?: )"
)


def sniffed(text: str) -> Prose | None:
    """None for a table or a list of lines."""
    start = text[:_SAMPLE_CHARACTERS]
    has_marks = any(QUESTION_MARK.match(own) for own in start.split("\n") if own[:1] not in " -")
    if not has_marks and _YAML.match(start):
        return "yaml"
    has_headings = _HEADING.match(start.lstrip()) and len(_HEADING.findall(start)) > 1
    if has_headings or _ASKING_HEADING.search(start):
        return "markdown"
    return "marked" if is_marked(text) else None
