"""Splits a document into sentences, as spans of the user's own text."""

import re
from collections.abc import Iterator
from itertools import pairwise

import sentencex

# A line break ends a sentence, unless the next line goes on in lower case or this one has a comma.
_BREAK = re.compile(r"(?<![,，、\r])(?:\r\n|[\r\n\u2028\u2029])(?![ \t]*[a-z])|\n[ \t\r]*\n")
_WINDOW = 2_000  # the splitter's time grows as the square of some inputs


def sentence_spans(document: str) -> Iterator[tuple[int, int]]:
    """Each sentence's start and end, in code points, without the space around it."""
    start = 0
    for stop in [*(found.end() for found in _BREAK.finditer(document)), len(document)]:
        for first, last in _spans_in_block(document, start, stop):
            sentence = document[first:last]
            if any(map(str.isalnum, sentence)):
                yield last - len(sentence.lstrip()), first + len(sentence.rstrip())
        start = stop


def _spans_in_block(document: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """English rules serve both languages: they know Chinese marks, and English abbreviations."""
    while start < stop:
        window = document[start : min(start + _WINDOW, stop)]
        starts = [
            0,
            *(b["start_index"] for b in sentencex.get_sentence_boundaries("en", window)[1:]),
        ]
        is_cut = start + len(window) < stop and starts[-1] > len(window) // 4
        edges = starts if is_cut else [*starts, len(window)]
        yield from ((start + a, start + b) for a, b in pairwise(edges))
        start += edges[-1]
