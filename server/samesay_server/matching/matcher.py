"""Answers a Match: finds its models and weights, and runs the steps for what is not cached."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from samesay.checks import check_choice
from samesay.errors import InvalidArgumentError
from samesay.types import Result
from samesay_server.cache.cache import Cache
from samesay_server.index.view import View
from samesay_server.matching.conclusion import Conclusion
from samesay_server.matching.defaults import defaults
from samesay_server.matching.methods import METHODS, Search
from samesay_server.matching.steps import Steps
from samesay_server.models.model import Model
from samesay_server.models.registry import Models
from samesay_server.offload import in_slices, is_long, offload_if
from samesay_server.records import Weights
from samesay_server.words.sources import WordSources

_QUICK_QUERIES = 4
_QUICK_HITS = 200


@dataclass(frozen=True, slots=True)
class Options:
    top_k: int
    method: str = "auto"
    where: Mapping[str, Any] = field(default_factory=dict)
    model: str = ""
    skip_cache: bool = False


class Matcher:
    def __init__(self, models: Models, words: WordSources, cache: Cache) -> None:
        self._models = models
        self._words = words
        self._cache = cache

    async def match(
        self, view: View, texts: Sequence[str], options: Options, weights: Weights | None = None
    ) -> list[Result]:
        """With the collection's own weights or the shipped ones, unless others are given."""
        method = check_choice(options.method, "method", METHODS)
        if options.model and method in ("bm25", "embedding"):
            raise InvalidArgumentError(f"model is not for the method {method}")
        settings = view.head.settings
        encoder = await self._models.recorded(settings.encoder)
        pair_model = await self._pair_model(view, method, options.model)
        words = await self._words.named(options.model) if method == "ssf" else None
        cache = Cache(0) if options.skip_cache or weights else self._cache
        if weights is None:  # what was fitted for the collection's pair model suits no other
            tuned = None if options.model and method != "auto" else settings.weights(method)
            weights = tuned or defaults()[method]
        many_hits = len(texts) * options.top_k > _QUICK_HITS
        fresh: dict[str, Conclusion] = {}

        async def compute(missing: Sequence[str]) -> list[bytes]:
            search = Search(
                view,
                view.allowed(options.where),
                repr(options.where),
                options.top_k,
                encoder.cached_in(cache),
                pair_model and pair_model.cached_in(cache),
                words,
                cache,
                slow=many_hits or len(missing) > _QUICK_QUERIES or is_long(missing),
            )
            found = await Steps(search, method, weights).run(missing)
            fresh.update(zip(missing, found, strict=True))
            return await offload_if(search.slow, lambda: [item.packed(view) for item in found])

        def result(text: str, packed: bytes) -> Result:
            return (fresh.get(text) or Conclusion.unpacked(view, packed)).result(view)

        models = encoder.identity, pair_model and pair_model.identity, words and words.fingerprint
        scope = repr((view.head.token, method, options.top_k, options.where, options.model, models))
        packed = await cache.fetch("result", scope, texts, lambda own: in_slices(compute, own))
        return await offload_if(many_hits, lambda: list(map(result, texts, packed, strict=True)))

    async def _pair_model(self, view: View, method: str, name: str) -> Model | None:
        """`auto` uses only one that was chosen for it: the stock model adds too little."""
        if method not in ("auto", "sotm"):
            return None
        if not name and (recorded := view.head.settings.pair_model):
            return await self._models.recorded(recorded)
        if name or method == "sotm":
            return await self._models.named(name or "bert", "pair", "model")
        return None
