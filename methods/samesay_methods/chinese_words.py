"""jieba, reading its dictionary from a trie, and giving exactly the words that it usually gives."""

import functools
import math
import warnings
from typing import Any

from samesay_methods.trie import Contents, WordTrie, library_file

type _Table = dict[str, dict[str, float]]
type _Route = dict[int, tuple[float, int]]

_DICTIONARY = library_file("jieba", "dict.txt")
_NOUN = "n"


def dictionary_count(word: str) -> int:
    """How often a Chinese word came in the corpus behind jieba's dictionary."""
    return int(_dictionary().get(word))


def dictionary_frequency(word: str) -> float:
    return dictionary_count(word) / int(_dictionary().notes["total"])


def dictionary_tag(word: str) -> str:
    """Its part of speech. A word that the dictionary lacks is a noun."""
    dictionary = _dictionary()
    return str(dictionary.notes["tags"][int(dictionary.get(word, column=1))])


def dictionary_words() -> list[str]:
    return list(_dictionary().ids)


@functools.cache
def chinese_segmenter() -> Any:
    """Our own jieba: its usual start reads a cache from the shared temp folder."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its source has old-style escapes
        import jieba

    jieba.finalseg.viterbi = _viterbi
    segmenter = jieba.Tokenizer()
    segmenter.FREQ, segmenter.initialized = _dictionary(), True
    segmenter.get_DAG, segmenter.calc = lambda _: None, _find_route
    return segmenter


@functools.cache
def _dictionary() -> WordTrie:
    return WordTrie.cached("jieba", _read_dictionary, [_DICTIONARY])


def _read_dictionary() -> Contents:
    rows, tags, total = {}, {_NOUN: 0}, 0
    for word, count, tag in map(str.split, _DICTIONARY.read_text("utf-8").splitlines()):
        rows[word] = int(count), tags.setdefault(tag, len(tags))
        total += int(count)
    longest = max(map(len, rows))
    return Contents(rows, {"total": total, "tags": list(tags), "longest": longest})


def _find_route(text: str, _: None, route: _Route) -> None:
    """jieba's `get_DAG` and `calc` in one: from each place, the best score and first word's end."""
    dictionary = _dictionary()
    words_at, counts = dictionary.ids.iter_prefixes_with_ids, dictionary.columns[0]
    log_total, longest = math.log(dictionary.notes["total"]), dictionary.notes["longest"]
    route[len(text)] = (0, 0)
    for start in range(len(text) - 1, -1, -1):
        best = None
        for word, place in words_at(text[start : start + longest]):
            end = start + len(word)
            score = math.log(counts[place]) - log_total + route[end][0]
            if best is None or score >= best[0]:
                best = score, end - 1
        route[start] = best or (route[start + 1][0] - log_total, start)


def _viterbi(
    text: str, states: str, starts: dict[str, float], transitions: _Table, emissions: _Table
) -> tuple[float, list[str]]:
    """Gives exactly what jieba's own gives, which copies its paths and so takes quadratic time."""
    from jieba.finalseg import MIN_FLOAT, PrevStatus

    scores = {state: starts[state] + emissions[state].get(text[0], MIN_FLOAT) for state in states}
    back_pointers = []
    for character in text[1:]:
        new_scores, pointers = {}, {}
        for state in states:
            emission = emissions[state].get(character, MIN_FLOAT)
            new_scores[state], pointers[state] = max(
                [
                    (scores[before] + transitions[before].get(state, MIN_FLOAT) + emission, before)
                    for before in PrevStatus[state]
                ]
            )
        scores = new_scores
        back_pointers.append(pointers)
    score, last = max((scores[state], state) for state in "ES")  # a word's end, or a lone character
    path = [last]
    for pointers in reversed(back_pointers):
        path.append(pointers[path[-1]])
    return score, path[::-1]
