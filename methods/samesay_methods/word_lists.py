"""General lists of English and Chinese words, as the stems that `segment.words` gives."""

import functools
from collections import defaultdict
from importlib.resources import files

from samesay_methods.chinese_words import chinese_segmenter, dictionary_tag
from samesay_methods.normalise import converter, has_han
from samesay_methods.segment import stem
from samesay_methods.sounds import is_pinyin
from samesay_methods.trie import Contents, WordTrie, library_file

RAREST, _COMMON = 1e-7, 1e-6  # frequencies
_ENGLISH = library_file("wordfreq", "data/large_en.msgpack.gz")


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


def chinese_tag(word: str) -> str:
    """Its part of speech in jieba's dictionary. A word that the dictionary lacks is a noun."""
    return dictionary_tag(word) if has_han(word) else ""


def english_words() -> dict[str, float]:
    """The frequencies of words that come at least once in ten million, the commonest first."""
    import wordfreq

    listed = wordfreq.read_cBpack(str(_ENGLISH))
    frequencies = (10 ** (-centibels / 100) for centibels in range(len(listed)))
    return {
        word: frequency
        for frequency, words in zip(frequencies, listed, strict=True)
        if frequency >= RAREST
        for word in words
    }


@functools.cache
def english_frequencies() -> WordTrie:
    def read() -> Contents:
        return Contents({word: [frequency] for word, frequency in english_words().items()})

    return WordTrie.cached("wordfreq", read, [_ENGLISH])


def is_common_english(word: str) -> bool:
    """Whether it is among the 29,000 or so words that come at least once in a million."""
    return english_frequencies().get(word, 0) >= _COMMON


def load_word_lists() -> None:
    """Loads now what a first query would otherwise wait for."""
    chinese_segmenter()
    english_frequencies()
    is_pinyin("a")
    converter("t2s")
