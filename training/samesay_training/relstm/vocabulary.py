"""Chooses a Re-LSTM's words, and gives them starting vectors and weight tables."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict

import numpy as np
import torch

from samesay_methods.domain_weights import Texts, WeightTables, fit_tables
from samesay_methods.fusion import Vectors, unit
from samesay_methods.glossary import clean
from samesay_methods.normalise import has_han
from samesay_methods.segment import spellings, stem
from samesay_methods.word_weights import commonest_words
from samesay_models.words import SPARE_IDS, Vocabulary, WordReader
from samesay_training.skip_gram import Corpus, train_skip_gram
from samesay_training.workspace import Workspace

log = logging.getLogger(__name__)

Embed = Callable[[Sequence[str]], Sequence[Sequence[float]]]

_COMMON_WORDS = 20_000
_OWN_SHARE = 0.3
_WORD2VEC_EPOCHS = 5


def learn_words(
    texts: Sequence[str],
    blank: Vocabulary,
    width: int,
    embed: Embed | None,
    seed: int,
    work: Workspace,
) -> tuple[WordReader, torch.Tensor]:
    """A reader, and a vector for each id: from word2vec, or with `embed` from an encoder."""

    def make() -> dict[str, object]:
        split = [blank.split(text)[: blank.max_words] for text in texts]
        own = Corpus.of(split)
        if embed:
            words, known = _encoded(own.words, texts, blank, embed)
        else:
            log.info("Training word2vec on %s texts", f"{len(texts):,}")
            words = own.words
            known = train_skip_gram(own, width, _WORD2VEC_EPOCHS, seed, threads=1)
        vectors = _spread(known, width, seed)
        ids = {word: number for number, word in enumerate(words)}
        lengths = np.array([*map(len, words), *[1] * SPARE_IDS])
        corpus = Texts.of([[ids[word] for word in text] for text in split])
        tables = asdict(fit_tables(corpus, lengths, vectors, seed)) | {"vectors": vectors}
        return {"words": words, **{name: torch.tensor(table) for name, table in tables.items()}}

    kept: dict = work.kept("words", make)  # type: ignore[type-arg]
    vocabulary, vectors = blank.model_copy(update={"words": kept.pop("words")}), kept.pop("vectors")
    tables = WeightTables(**{name: table.numpy() for name, table in kept.items()})
    return WordReader(vocabulary, tables), vectors


def _encoded(
    words: list[str], texts: Sequence[str], blank: Vocabulary, embed: Embed
) -> tuple[list[str], Vectors]:
    """An encoder knows words that the pairs lack, so the commonest of their script are added."""
    scripts = {has_han(word) for word in words[:100] if word.isalpha()}
    common = [word for word in commonest_words(_COMMON_WORDS) if has_han(word) in scripts]
    written = Counter(word for text in (*texts, *common) for word in spellings(clean(text)))
    spelled = {stem(word): word for word, _ in reversed(written.most_common())}
    words = list(dict.fromkeys([*words, *(w for text in common for w in blank.split(text))]))
    log.info("Encoding %s words", f"{len(words):,}")
    return words, np.array(embed([spelled.get(word, word) for word in words]), np.float32)


def _spread(known: Vectors, width: int, seed: int) -> Vectors:
    """Centred and narrowed, with a random part that keeps alike words apart, and the spare ids."""
    centred = known - known.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, -width:]
    vectors = unit(
        np.random.default_rng(seed).normal(size=(len(known) + SPARE_IDS, width)).astype(np.float32)
    )
    vectors[: len(known)] *= _OWN_SHARE
    vectors[: len(known), : axes.shape[1]] += unit(centred @ axes)
    return np.asarray(unit(vectors) * np.float32(math.sqrt(width) / 2))
