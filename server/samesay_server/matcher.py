"""Answers a Match: finds its models, and sends the texts that are not cached to the workers."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from samesay import limits
from samesay.errors import InvalidArgumentError, response_too_large
from samesay_search.matching.methods import Method
from samesay_search.records import CollectionSettings
from samesay_server.cache.results import Packed, ResultCache
from samesay_server.models.loading import LoadedModel
from samesay_server.models.registry import ModelRegistry
from samesay_server.models.word_sources import WordSources
from samesay_workers import tasks
from samesay_workers.pool import Pool
from samesay_workers.revisions import Revision

_SEARCH_COST = 8
_CHARACTERS_PER_COST = 8
_PAIR_MODEL_TEXTS = 20  # ten pairs
_BYTES_PER_HIT = 200
_REPLY_BYTES_PER_COST = 1_000


class MatchOptions(NamedTuple):
    top_k: int
    method: Method
    where: dict[str, Any]
    model: str = ""
    skip_cache: bool = False


class Matcher:
    def __init__(
        self, pool: Pool, models: ModelRegistry, words: WordSources, cache: ResultCache
    ) -> None:
        self._pool, self._models, self._words, self._cache = pool, models, words, cache

    async def match(
        self, revision: Revision, texts: Sequence[str], options: MatchOptions
    ) -> list[Packed]:
        top_k, method, where, model, skip_cache = options
        if model and not method.takes_model:
            raise InvalidArgumentError(f"model is not for the method {method.name}")
        settings = revision.head.settings
        encoder = await self._models.recorded(settings.encoder)
        pair_model = await self._pair_model(settings, method, model)
        words = await self._words.named(model) if method.scorer == "ssf" else None
        is_tuned = not (model and method.scorer)  # what was fitted for one scorer suits no other
        task = tasks.Match(
            method.name, encoder.graph, pair_model and pair_model.graph, words, is_tuned, skip_cache
        )
        base_cost = _SEARCH_COST + reply_bytes(revision, top_k) // _REPLY_BYTES_PER_COST

        def cost(text: str) -> int:
            tokens = tasks.tokens_in(text)
            if method.scorer == "pair_model" and pair_model:
                tokens = _PAIR_MODEL_TEXTS * min(tokens, pair_model.manifest.max_tokens // 2)
            else:
                tokens = min(tokens, encoder.manifest.max_tokens)
            return base_cost + tokens + len(text) // _CHARACTERS_PER_COST

        def compute(missing: Sequence[str]) -> Any:
            items = [(revision.name, top_k, where, text) for text in missing]
            check = _size_limit() if len(missing) > 1 else None
            return self._pool.run(task, items, list(map(cost, missing)), check=check)

        if skip_cache:
            return await compute(texts)  # type: ignore[no-any-return]
        filter_digest = hashlib.sha256(repr(where).encode()).digest() if where else b""
        scope = revision.head.token, task, top_k, filter_digest
        return await self._cache.fetch(scope, texts, compute)

    async def _pair_model(
        self, settings: CollectionSettings, method: Method, name: str
    ) -> LoadedModel | None:
        """Close calls go only to one that was chosen, since the stock model adds too little."""
        if method.scorer != "pair_model" and not method.settles_close_calls:
            return None
        if not name and settings.pair_model:
            return await self._models.recorded(settings.pair_model)
        if name or method.scorer:
            return await self._models.named(name or "bert", "pair", "model")
        return None


def reply_bytes(revision: Revision, top_k: int) -> int:
    """About how large one text's result will be."""
    return min(top_k, revision.head.entry_count) * (revision.mean_entry_bytes + _BYTES_PER_HIT)


def _size_limit() -> Callable[[Packed], Exception | None]:
    size = 0

    def check(result: Packed) -> Exception | None:
        nonlocal size
        size += len(result[1])
        return response_too_large() if size > limits.RESPONSE_BYTES else None

    return check
