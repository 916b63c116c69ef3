"""SimilarityService."""

import asyncio
from dataclasses import asdict
from itertools import islice
from typing import Any

from samesay import checks, limits
from samesay.errors import InvalidArgumentError
from samesay.v1 import similarity_pb2 as pb
from samesay_methods.normalise import normalise
from samesay_methods.sentences import sentence_spans
from samesay_server.engine import Engine
from samesay_server.offload import offload_if
from samesay_server.similarity.scorer import Options, Scores

_QUICK_ITEMS = 200
_QUICK_VECTORS = 50
_SIMILAR_WORDS = 10
_QUICK_CHARACTERS = 10_000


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
        scores = await self._engine.scorer.pairs(pairs, _options(request))
        return await offload_if(
            len(pairs) > _QUICK_ITEMS,
            lambda: pb.ScorePairsResponse(
                scores=[
                    pb.PairScore(**_fields(scores, n, request.explain)) for n in range(len(pairs))
                ]
            ),
        )

    async def rank(self, request: pb.RankRequest) -> pb.RankResponse:
        query = checks.check_text(request.query, "query")
        top_k = checks.check_count(request.top_k, "top_k", 0, 2**31 - 1)
        texts = checks.check_each(request.texts, "texts", checks.check_text, limits.BATCH_ITEMS)
        spans = [(0, 0)] * len(texts)
        if document := request.document:
            if texts:
                raise InvalidArgumentError("give texts or document, not both")
            spans = await offload_if(
                len(document) > _QUICK_CHARACTERS, lambda: _sentences(document)
            )
            texts = [document[start:end] for start, end in spans]
        scores = await self._engine.scorer.against(query, texts, _options(request))

        def respond() -> pb.RankResponse:
            response = pb.RankResponse()
            for n in scores.best_first()[: top_k or None]:
                start, end = spans[n]
                response.ranking.add(
                    index=n, start=start, end=end, **_fields(scores, n, request.explain)
                )
            return response

        return await offload_if(len(texts) > _QUICK_ITEMS, respond)

    async def embed(self, request: pb.EmbedRequest) -> pb.EmbedResponse:
        texts = checks.check_each(request.texts, "texts", checks.check_text, limits.BATCH_ITEMS)
        options = Options(model=request.model, skip_cache=request.skip_cache)
        outputs = await self._engine.scorer.embed(texts, options)

        def respond() -> pb.EmbedResponse:
            response = pb.EmbedResponse()
            for vector, truncated in zip(outputs.values.tolist(), outputs.truncated, strict=True):
                response.embeddings.add(values=vector, truncated=truncated)
            return response

        return await offload_if(len(texts) > _QUICK_VECTORS, respond)

    async def find_similar_words(
        self, request: pb.FindSimilarWordsRequest
    ) -> pb.FindSimilarWordsResponse:
        words = checks.check_each(request.words, "words", checks.check_id, limits.BATCH_ITEMS)
        table = (await self._engine.words.named(request.model)).table

        def similar(word: str) -> pb.SimilarWords:
            pairs = table.nearest(normalise(word), _SIMILAR_WORDS)
            return pb.SimilarWords(word_pairs=[pair._asdict() for pair in pairs])

        return await asyncio.to_thread(pb.FindSimilarWordsResponse, words=map(similar, words))

    async def get_model(self, request: pb.GetModelRequest) -> pb.GetModelResponse:
        model = await self._engine.models.describe_one(request.model)
        return pb.GetModelResponse(model=pb.Model(**asdict(model)))

    async def list_models(self, _: pb.ListModelsRequest) -> pb.ListModelsResponse:
        models = [*self._engine.models.describe(), *self._engine.words.describe()]
        models.sort(key=lambda model: model.name)
        return pb.ListModelsResponse(models=[pb.Model(**asdict(model)) for model in models])


def _options(request: pb.ScorePairsRequest | pb.RankRequest) -> Options:
    return Options(
        request.method, request.model, request.strategy, request.weights, request.skip_cache
    )


def _sentences(document: str) -> list[tuple[int, int]]:
    checks.check_text(document, "document", limits.DOCUMENT_CHARACTERS)
    spans = list(islice(sentence_spans(document), limits.BATCH_ITEMS + 1))
    if len(spans) > limits.BATCH_ITEMS:
        raise InvalidArgumentError(f"document has more than {limits.BATCH_ITEMS:,} sentences")
    return spans


def _fields(scores: Scores, number: int, explain: bool) -> dict[str, Any]:
    pairs = scores.word_pairs[number] if explain and scores.word_pairs else ()
    return {
        "score": scores.values[number],
        "truncated": scores.truncated[number],
        "word_pairs": [pair._asdict() for pair in pairs],
    }
