"""Shows users' text as text, never as terminal codes."""

import re
import sys
from collections.abc import Iterable

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]+")


def plain(text: str, width: int | None = None) -> str:
    """On one line, and no longer than `width`."""
    text = _CONTROLS.sub(" ", text)
    return text if width is None or len(text) <= width else text[: width - 1] + "…"


def print_notes(lines: Iterable[str]) -> None:
    """To stderr, so that stdout holds only results."""
    for line in lines:
        print(plain(line), file=sys.stderr)
