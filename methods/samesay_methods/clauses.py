"""Finds the question in a message that also tells a story."""

import re

from samesay_methods.segment import words
from samesay_methods.word_lists import EMPTY_WORDS

_BREAK = re.compile(r"(?<=[。!?;,])(?!\d)\s*|(?<=\.)\s+")
_ASKS = re.compile(
    r"\?$|^(?:(?:so|but|and|now) )?(?:how|what|why|where|when|which|who|can|could|is|are|do|does)\b"
    r"|怎么|怎样|如何|咋|什么|啥|哪|多少|多久|是否|能否|能不能|有没有|[吗呢]\W*$"
)
_FEWEST_WORDS = 2


def question_in(text: str) -> str:
    """The last clause that asks something, with as much before it as gives it a subject."""
    clauses = [clause for clause in _BREAK.split(text) if clause]
    asking = [number for number, clause in enumerate(clauses) if _ASKS.search(clause)]
    stop = asking[-1] + 1 if asking else len(clauses)
    weight = 0
    for start in reversed(range(stop)):
        weight += sum(word not in EMPTY_WORDS for word in words(clauses[start]))
        if weight >= _FEWEST_WORDS:
            return " ".join(clauses[start:stop])
    return text
