"""General lists of English and Chinese words, as the stems that `segment.words` gives."""

import functools
from collections import defaultdict
from importlib.resources import files

from samesay_methods.segment import chinese_segmenter, stem
from samesay_methods.sounds import is_pinyin


def _text(name: str) -> str:
    return files("samesay_methods").joinpath("data", name).read_text("utf-8")


def stems(listed: str) -> frozenset[str]:
    return frozenset(map(stem, listed.split()))


def _opposites() -> dict[str, list[tuple[frozenset[str], frozenset[str]]]]:
    table = defaultdict(list)
    for line in _text("opposites.txt").splitlines():
        sides = [] if line.startswith("#") else [stems(side) for side in line.split("|")]
        for side in sides:
            for word in side:
                table[word].append((side, frozenset().union(*sides) - side))
    return dict(table)


STOP_WORDS = stems(_text("stop_words.txt"))
"""Grammar: words that say nothing about a question's subject."""

EMPTY_WORDS = STOP_WORDS | stems(_text("fillers.txt"))
"""Those, with greetings and vague words that paraphrases add and drop freely."""

OPPOSITES = _opposites()
"""For a word, each set of words that agree with it, beside the set that contradicts them."""

NEGATIONS = stems(
    "no not never without cannot can't cant don't dont doesn't doesnt didn't didnt won't wont "
    "isn't isnt aren't arent wasn't wasnt weren't hasn't hasnt haven't havent hadn't shouldn't "
    "couldn't wouldn't mustn't non unable neither nor"
)


@functools.cache
def chinese_non_nouns() -> frozenset[str]:
    """By the parts of speech in jieba's dictionary. A word that it lacks is most often a name."""
    with chinese_segmenter().get_dict_file() as file:
        rows = (line.split() for line in file.read().decode().splitlines())
        return frozenset(word for word, _, tag in rows if tag[0] not in "nj")


@functools.cache
def common_english() -> frozenset[str]:
    """The 29,000 or so words that come at least once in a million."""
    import wordfreq

    return frozenset(wordfreq.get_frequency_dict("en", "small"))


def load_word_lists() -> None:
    """Loads now what a first query would otherwise wait for."""
    chinese_non_nouns()
    common_english()
    is_pinyin("a")
