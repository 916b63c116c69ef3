"""A text's words as SSF sees them, and their weights from fixed tables of word frequencies."""

import math
from collections import Counter
from collections.abc import Callable

from samesay_methods.chinese_words import dictionary_count, dictionary_frequency, dictionary_words
from samesay_methods.glossary import Phrasing
from samesay_methods.memo import memoised_if_short
from samesay_methods.normalise import has_han
from samesay_methods.segment import spellings, stem
from samesay_methods.word_lists import RAREST, STOP_WORDS, english_frequencies, english_words

_WORDS_IN_A_TEXT = 15


def written_words(phrasing: Phrasing) -> list[str]:
    """A phrasing's words with their endings, since vectors are of words and not of stems."""
    written = {stem(word): word for word in reversed(spellings(phrasing.text))}
    return [written.get(word, word) for word in phrasing.words]


def frequency_bag(words: list[str]) -> dict[str, float]:
    """The paper's weights: how often each word comes, with stop words removed."""
    counts = Counter(word for word in words if stem(word) not in STOP_WORDS)
    return {word: float(count) for word, count in counts.items()}


def idf_bag(words: list[str], idf: Callable[[str], float]) -> dict[str, float]:
    """Each word once, with stop words removed."""
    return {word: idf(word) for word in frequency_bag(words)}


@memoised_if_short(100_000)
def general_idf(word: str) -> float:
    """From the chance that a short text holds the word, so a score never depends on other texts."""
    frequency = dictionary_frequency(word) if has_han(word) else english_frequencies().get(word)
    return math.log1p(1 / (_WORDS_IN_A_TEXT * max(frequency, RAREST)))


def commonest_words(count: int) -> list[str]:
    """That many of English, from wordfreq, and that many of Chinese, from jieba's dictionary."""
    english = [
        word for word in english_words() if word.isascii() and word.replace("'", "").isalpha()
    ]
    chinese = [word for word in dictionary_words() if all(map(has_han, word))]
    chinese.sort(key=lambda word: (-dictionary_count(word), word))
    return english[:count] + chinese[:count]
