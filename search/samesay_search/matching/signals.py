"""The compiled steps between `auto`'s three searches and its table of signals."""

import numpy as np

from samesay_methods.compiled import array, compiled
from samesay_methods.logistic import Floats
from samesay_search.index.top_k import Indices, Mask

LEXICAL_SIGNALS = (
    "words",
    "word_coverage",
    "characters",
    "character_coverage",
    "holds_keyword",
    "character_lead",
)

_INDICES, _FLOATS, _MASK = array("int64"), array("float64"), array("boolean")
_MEASURED = _FLOATS, array("boolean", 2), _FLOATS


@compiled(_INDICES, _INDICES, _INDICES, _MASK)
def phrasings_of(
    found: Indices, slots: Indices, starts: Indices, allowed: Mask
) -> tuple[Indices, Indices]:
    """The allowed rows of the entries that own the found rows, and the edges between entries."""
    owners = np.sort(slots[found])
    rows = np.empty((starts[owners + 1] - starts[owners]).sum(), np.int64)
    edges, count, size = np.zeros(len(owners) + 1, np.int64), 0, 0
    for number, slot in enumerate(owners):
        if number == 0 or slot != owners[number - 1]:
            for row in range(starts[slot], starts[slot + 1]):
                rows[size] = row
                size += allowed[row]
            count += 1
            edges[count] = size
    return rows[:size], edges[: count + 1]


@compiled()
def _coverage(holds: Mask, weights: Floats) -> float:
    """The share of the terms, by weight, that any of these rows holds."""
    held, total = 0.0, 1e-9
    for term in range(len(weights)):
        total += weights[term]
        for row in range(len(holds)):
            if holds[row, term]:
                held += weights[term]
                break
    return held / total


@compiled(_INDICES, _INDICES, _FLOATS, *_MEASURED, *_MEASURED, _MASK, bool, bool)
def lexical_signals(
    rows: Indices,
    edges: Indices,
    cosines: Floats,
    word_shares: Floats,
    words_held: Mask,
    word_weights: Floats,
    gram_shares: Floats,
    grams_held: Mask,
    gram_weights: Floats,
    is_chinese: Mask,
    is_query_chinese: bool,
    is_keyword: bool,
) -> tuple[Floats, Indices]:
    """A row for each signal, and each entry's closest phrasing."""
    count = len(edges) - 1
    signals, closest, lead = np.zeros((6, count)), np.empty(count, np.int64), 0.1
    for n in range(count):
        merit, cosine = -np.inf, 0.0
        for at in range(edges[n], edges[n + 1]):
            signals[0, n] = max(signals[0, n], word_shares[at])
            signals[2, n] = max(signals[2, n], gram_shares[at])
            signals[3, n] = max(signals[3, n], _coverage(grams_held[at : at + 1], gram_weights))
            cosine = max(cosine, cosines[at])
            if 2 * cosines[at] + gram_shares[at] > merit:
                merit, closest[n] = 2 * cosines[at] + gram_shares[at], rows[at]
        signals[1, n] = _coverage(words_held[edges[n] : edges[n + 1]], word_weights)
        if is_chinese[closest[n]] != is_query_chinese:
            # Texts in two languages share no words, so they get the overlap that a cosine suggests.
            for signal in range(4):
                signals[signal, n] = max(signals[signal, n], min(cosine, 1) ** 4)
        signals[4, n] = is_keyword and signals[3, n] > 0.999  # encoders read keywords poorly
        lead = max(lead, signals[2, n])
    for n in range(count):
        signals[5, n] = signals[2, n] / lead
    return signals, closest
