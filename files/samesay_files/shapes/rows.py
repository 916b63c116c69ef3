"""What every shape gives, and what they all know about questions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

CATEGORY = "category"
_CATEGORY_CHARACTERS = 200
_ASKS = re.compile(r"[?？][\W_]{0,6}\Z")
_QUESTION_WORD = re.compile(
    r"^(how|what|why|when|where|who|which|can|could|do|does|did|is|are|will|should)\b"
    r"|如何|怎|什[么麼]|[为為]何|哪|多[少久]|[是能可]否|[吗嗎]",
    re.IGNORECASE,
)


class Row(NamedTuple):
    place: str
    values: dict[str, Any]  # by column


@dataclass
class Rows:
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on how the file was read
    known_as: dict[str, str] = field(default_factory=dict)  # the field of an unusual column

    def note_skipped(self, what: str, names: Sequence[str]) -> None:
        self.notes += skipped_note(what, names)


def skipped_note(what: str, names: Sequence[str]) -> list[str]:
    """In a list, which is empty if nothing was left out."""
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return [f"{what} skipped ({', '.join(own[:40] for own in names[:5])}{more})"] if names else []


def within_file(place: str) -> str:
    """Such as "line 3"."""
    return place.rpartition(", ")[2]


def asks(text: str) -> bool:
    return bool(_ASKS.search(text[-8:]))


def may_ask(text: str) -> bool:
    """Headings and keys often have no question mark."""
    return asks(text) or bool(_QUESTION_WORD.search(text))


def category_of(titles: Sequence[str]) -> dict[str, str]:
    """The column for the titles that stand over a question, the outermost first."""
    return (
        {CATEGORY: " / ".join(own.strip()[:_CATEGORY_CHARACTERS] for own in titles)}
        if titles
        else {}
    )
