"""The similarity methods: finds a request's model, and sends its texts to the workers."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from samesay.checks import check_choice
from samesay.errors import InvalidArgumentError
from samesay_models.bundle import Kind
from samesay_search.records import ScoredPair
from samesay_server.models.registry import ModelRegistry
from samesay_server.models.word_sources import WordSources
from samesay_workers import tasks
from samesay_workers.pool import Pool

_KINDS: dict[str, Kind | None] = {
    "embedding": "encoder",
    "bert": "pair",
    "relstm": "pair",
    "ssf": None,
}
STRATEGIES = ("indexed", "naive", "temporary")
WEIGHTS = ("idf", "frequency")


class ScoreOptions(NamedTuple):
    method: str = ""
    model: str = ""
    strategy: str = ""
    weights: str = ""
    skip_cache: bool = False


class Scorer:
    def __init__(self, pool: Pool, models: ModelRegistry, words: WordSources) -> None:
        self._pool, self._models, self._words = pool, models, words

    async def score(
        self,
        pairs: Sequence[tuple[str, str]],
        second_role: Literal["query", "document"],
        options: ScoreOptions,
    ) -> list[ScoredPair]:
        method = check_choice(options.method, "method", list(_KINDS))
        if not (kind := _KINDS[method]):
            return await self._by_ssf(pairs, options)
        if options.strategy or options.weights:
            raise InvalidArgumentError(f"strategy and weights are for the method ssf, not {method}")
        model = await self._models.named(options.model or method, kind, "model")
        if kind == "pair":
            costs = [model.cost(a + b) for a, b in pairs]
        else:  # a ranking's query is embedded once a batch
            costs = [model.cost(b) + (second_role == "query") * model.cost(a) for a, b in pairs]
        task = tasks.ScorePairs(model.graph, second_role, options.skip_cache)
        return await self._pool.run(task, pairs, costs)

    async def rank(
        self, query: str, texts: Sequence[str], options: ScoreOptions
    ) -> list[tuple[int, ScoredPair]]:
        """Each text's position and score, best first."""
        scores = await self.score([(query, text) for text in texts], "document", options)
        return sorted(enumerate(scores), key=lambda item: -item[1].sort_key)

    async def embed(
        self, texts: Sequence[str], options: ScoreOptions, form: tasks.VectorForm = "protobuf"
    ) -> list[tasks.Embedded]:
        model = await self._models.named(options.model or "embedding", "encoder", "model")
        task = tasks.Embed(model.graph, options.skip_cache, form)
        return await self._pool.run(task, texts, list(map(model.cost, texts)))

    async def similar_words(self, words: Sequence[str], model: str) -> list[bytes]:
        task = tasks.FindSimilarWords(await self._words.named(model))
        return await self._pool.run(task, words, [2] * len(words))

    async def sentences(self, document: str, most: int) -> list[tuple[int, int]]:
        spans: list[tuple[int, int]] = await self._pool.call(
            tasks.SplitSentences(document, most), 1 + len(document) // 100
        )
        return spans

    async def _by_ssf(
        self, pairs: Sequence[tuple[str, str]], options: ScoreOptions
    ) -> list[ScoredPair]:
        strategy = check_choice(options.strategy, "strategy", STRATEGIES)
        weights = check_choice(options.weights, "weights", WEIGHTS)
        words = await self._words.named(options.model)
        task = tasks.ScorePairsBySsf(words, strategy, weights, options.skip_cache)
        return await self._pool.run(task, pairs, [tasks.tokens_in(a + b) // 3 for a, b in pairs])
