"""The fixed texts on which each encoder is measured."""

import functools
from importlib.resources import files
from typing import NamedTuple

from samesay_methods.normalise import normalise


class ReferenceTexts[T](NamedTuple):
    """Those of one language, or their vectors."""

    questions: T
    rewordings: T
    words: T
    synonyms: T
    other_words: T  # each for another thing of its word's kind
    vague_words: T
    small_talk: T


@functools.cache
def reference_texts() -> list[ReferenceTexts[tuple[str, ...]]]:
    """The English ones, and then their Chinese translations."""
    content = files("samesay_methods").joinpath("data", "reference.txt").read_text("utf-8")
    english, chinese = [], []
    for section in content.split("\n[")[1:]:
        rows = [line.split(" | ") for line in section.splitlines() if " | " in line]
        columns = [tuple(map(normalise, column)) for column in zip(*rows, strict=True)]
        english += columns[: len(columns) // 2]
        chinese += columns[len(columns) // 2 :]
    return [ReferenceTexts(*english), ReferenceTexts(*chinese)]


def every_reference_text() -> list[str]:
    return [text for language in reference_texts() for column in language for text in column]
