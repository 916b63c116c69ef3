"""SimilarityService."""

from dataclasses import asdict

from samesay import checks, limits
from samesay.v1 import similarity_pb2 as pb
from samesay_server.engine import Engine


class SimilarityService:
    DESCRIPTOR = pb.DESCRIPTOR.services_by_name["SimilarityService"]

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    async def score_pairs(self, request: pb.ScorePairsRequest) -> pb.ScorePairsResponse:
        pairs = checks.check_each(
            request.pairs,
            "pairs",
            lambda pair, field: checks.check_pair((pair.a, pair.b), field),
            limits.BATCH_ITEMS,
        )
        scores = await self._engine.scorer.pairs(pairs, request.method, request.model)
        return pb.ScorePairsResponse(
            scores=[
                pb.PairScore(score=score, truncated=truncated)
                for score, truncated in zip(scores.values.tolist(), scores.truncated, strict=True)
            ]
        )

    async def rank(self, request: pb.RankRequest) -> pb.RankResponse:
        query = checks.check_text(request.query, "query")
        texts = checks.check_each(request.texts, "texts", checks.check_text, limits.BATCH_ITEMS)
        top_k = checks.check_count(request.top_k, "top_k", 0, 2**31 - 1)
        scores = await self._engine.scorer.against(query, texts, request.method, request.model)
        return pb.RankResponse(
            ranking=[
                pb.RankedText(index=i, score=scores.values[i], truncated=scores.truncated[i])
                for i in scores.best_first()[: top_k or None]
            ]
        )

    async def list_models(self, _: pb.ListModelsRequest) -> pb.ListModelsResponse:
        return pb.ListModelsResponse(
            models=[pb.Model(**asdict(model)) for model in self._engine.models.describe()]
        )
