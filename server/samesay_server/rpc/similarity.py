"""SimilarityService."""

from dataclasses import asdict
from typing import Any

from samesay import checks, limits, wire
from samesay.errors import InvalidArgumentError
from samesay.v1 import similarity_pb2 as pb
from samesay_search.records import ScoredPair
from samesay_server.engine import Engine
from samesay_server.scorer import ScoreOptions


class SimilarityService:
    DESCRIPTOR = pb.DESCRIPTOR.services_by_name["SimilarityService"]

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    async def score_pairs(self, request: pb.ScorePairsRequest) -> pb.ScorePairsResponse:
        """Both sides are read as queries, so that an encoder's score is symmetric."""
        pairs = checks.check_each(
            request.pairs,
            "pairs",
            lambda pair, field: checks.check_pair((pair.a, pair.b), field),
            limits.BATCH_ITEMS,
        )
        response = pb.ScorePairsResponse()
        for scored in await self._engine.scorer.score(pairs, "query", _options(request)):
            response.scores.add(**_fields(scored, request.explain))
        return response

    async def rank(self, request: pb.RankRequest) -> pb.RankResponse:
        query = checks.check_text(request.query, "query")
        top_k = checks.check_count(request.top_k, "top_k", 0, 2**31 - 1)
        texts = checks.check_each(request.texts, "texts", checks.check_text, limits.BATCH_ITEMS)
        spans = [(0, 0)] * len(texts)
        if document := request.document:
            if texts:
                raise InvalidArgumentError("give texts or document, not both")
            spans = await self._sentences(document)
            texts = [document[start:end] for start, end in spans]
        ranking = await self._engine.scorer.rank(query, texts, _options(request))
        response = pb.RankResponse()
        for n, scored in ranking[: top_k or None]:
            start, end = spans[n]
            response.ranking.add(index=n, start=start, end=end, **_fields(scored, request.explain))
        return response

    async def embed(self, request: pb.EmbedRequest) -> bytes:
        texts = checks.check_each(request.texts, "texts", checks.check_text, limits.BATCH_ITEMS)
        options = ScoreOptions(model=request.model, skip_cache=request.skip_cache)
        return b"".join([own.vector for own in await self._engine.scorer.embed(texts, options)])

    async def find_similar_words(self, request: pb.FindSimilarWordsRequest) -> bytes:
        words = checks.check_each(request.words, "words", checks.check_id, limits.BATCH_ITEMS)
        return b"".join(await self._engine.scorer.similar_words(words, request.model))

    async def get_model(self, request: pb.GetModelRequest) -> pb.GetModelResponse:
        model = await self._engine.models.describe_one(request.model)
        return pb.GetModelResponse(model=pb.Model(**asdict(model)))

    async def list_models(self, _: pb.ListModelsRequest) -> pb.ListModelsResponse:
        models = [*self._engine.models.describe(), *self._engine.words.describe()]
        models.sort(key=lambda model: model.name)
        return pb.ListModelsResponse(models=[pb.Model(**asdict(model)) for model in models])

    async def _sentences(self, document: str) -> list[tuple[int, int]]:
        checks.check_text(document, "document", limits.DOCUMENT_CHARACTERS)
        spans = await self._engine.scorer.sentences(document, limits.BATCH_ITEMS + 1)
        if len(spans) > limits.BATCH_ITEMS:
            raise InvalidArgumentError(f"document has more than {limits.BATCH_ITEMS:,} sentences")
        return spans


def _options(request: pb.ScorePairsRequest | pb.RankRequest) -> ScoreOptions:
    return ScoreOptions(
        request.method, request.model, request.strategy, request.weights, request.skip_cache
    )


def _fields(scored: ScoredPair, explain: bool) -> dict[str, Any]:
    pairs = wire.write_word_pairs(scored.word_pairs) if explain else ()
    return {"score": scored.score, "truncated": scored.truncated, "word_pairs": pairs}
