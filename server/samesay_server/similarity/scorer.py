"""The similarity methods."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from samesay.checks import check_choice
from samesay.errors import InvalidArgumentError
from samesay_methods.glossary import Glossary
from samesay_methods.logistic import sigmoid
from samesay_methods.normalise import normalise
from samesay_methods.ssf import Bag, WordPair
from samesay_methods.word_weights import frequency_bag, general_idf, idf_bag, written_words
from samesay_server.cache.cache import Cache
from samesay_server.models.model import Outputs
from samesay_server.models.registry import Models
from samesay_server.offload import is_long, offload_if
from samesay_server.similarity.ssf import STRATEGIES, Group, ssf_scores
from samesay_server.words.sources import WordSources

METHODS = ("embedding", "bert", "relstm", "ssf")
WEIGHTS = ("idf", "frequency")

Pairs = Sequence[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Options:
    method: str = ""
    model: str = ""
    strategy: str = ""
    weights: str = ""
    skip_cache: bool = False


@dataclass(frozen=True, slots=True)
class Scores:
    values: NDArray[np.float64]
    truncated: list[bool]
    sort_keys: NDArray[np.floating]  # logits, where probabilities near 1 would tie
    word_pairs: list[list[WordPair]] | None = None

    def best_first(self) -> list[int]:
        return [int(index) for index in np.argsort(-self.sort_keys, kind="stable")]


class Scorer:
    def __init__(self, models: Models, words: WordSources, cache: Cache) -> None:
        self._models = models
        self._words = words
        self._cache = cache

    async def pairs(self, pairs: Pairs, options: Options) -> Scores:
        """Both sides are read as queries, so that an encoder's score is symmetric."""
        return await self._score(pairs, "query", options)

    async def against(self, query: str, texts: Sequence[str], options: Options) -> Scores:
        return await self._score([(query, text) for text in texts], "document", options)

    async def embed(self, texts: Sequence[str], options: Options) -> Outputs:
        """Each text's vector as a query."""
        model = await self._models.named(options.model or "embedding", "encoder", "model")
        read = await offload_if(is_long(texts), lambda: list(map(normalise, texts)))
        return await (model if options.skip_cache else model.cached_in(self._cache)).embed(
            read, "query"
        )

    async def _score(
        self, pairs: Pairs, role: Literal["query", "document"], options: Options
    ) -> Scores:
        method = check_choice(options.method, "method", METHODS)
        cache = Cache(0) if options.skip_cache else self._cache
        texts = {text for pair in pairs for text in pair}
        if method == "ssf":
            return await self._ssf(pairs, texts, options, cache)
        if options.strategy or options.weights:
            raise InvalidArgumentError(f"strategy and weights are for the method ssf, not {method}")
        read = await offload_if(is_long(texts), lambda: {text: normalise(text) for text in texts})
        name = options.model or method
        if method in ("bert", "relstm"):
            model = (await self._models.named(name, "pair", "model")).cached_in(cache)
            logits = await model.run([(read[a], read[b]) for a, b in pairs])
            return Scores(sigmoid(logits.values), logits.truncated, logits.values)
        model = (await self._models.named(name, "encoder", "model")).cached_in(cache)
        a, b = await asyncio.gather(
            model.embed([read[a] for a, _ in pairs], "query"),
            model.embed([read[b] for _, b in pairs], role),
        )
        products = np.einsum("...i,...i", a.values, b.values, dtype=np.float64)
        cosines = np.clip(products, -1, 1) if pairs else np.empty(0)
        truncated = [x or y for x, y in zip(a.truncated, b.truncated, strict=True)]
        return Scores(cosines, truncated, cosines)

    async def _ssf(self, pairs: Pairs, texts: set[str], options: Options, cache: Cache) -> Scores:
        strategy = check_choice(options.strategy, "strategy", STRATEGIES)
        weights = check_choice(options.weights, "weights", WEIGHTS)
        vectors = await self._words.named(options.model)
        groups = await offload_if(is_long(texts), lambda: _groups(pairs, texts, weights))
        scored = [
            item for own in await ssf_scores(groups, vectors, strategy, cache) for item in own
        ]
        values = np.array([score for score, _ in scored])
        return Scores(values, [False] * len(pairs), values, [matched for _, matched in scored])


def _groups(pairs: Pairs, texts: set[str], weights: str) -> list[Group]:
    glossary = Glossary()

    def bag(text: str) -> Bag:
        words = written_words(glossary.read(text))
        return idf_bag(words, general_idf) if weights == "idf" else frequency_bag(words)

    bags = {text: bag(text) for text in texts}
    return [(bags[a], [bags[b] for _, b in own]) for a, own in groupby(pairs, lambda pair: pair[0])]
