"""Words that say nothing about a question's subject."""

from importlib.resources import files

from samesay_methods.segment import stem

STOP_WORDS = frozenset(
    map(stem, files("samesay_methods").joinpath("data/stop_words.txt").read_text("utf-8").split())
)
