"""MatchService."""

from samesay import checks, limits, wire
from samesay.errors import InvalidArgumentError, response_too_large
from samesay.types import Result
from samesay.v1 import match_pb2 as pb
from samesay_server import telemetry
from samesay_server.engine import Engine
from samesay_server.matching.matcher import Options
from samesay_server.offload import offload_if

_QUICK_RESULTS = 20


class MatchService:
    DESCRIPTOR = pb.DESCRIPTOR.services_by_name["MatchService"]

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    async def match(self, request: pb.MatchRequest) -> pb.MatchResponse:
        (result,) = await self._match(request, [checks.check_text(request.text, "text")])
        response, is_slow = pb.MatchResponse(), len(result.hits) > 5 * _QUICK_RESULTS
        await offload_if(is_slow, lambda: wire.write_result(result, response.result))
        return response

    async def batch_match(self, request: pb.BatchMatchRequest) -> pb.BatchMatchResponse:
        texts = checks.check_each(request.texts, "texts", checks.check_text, limits.BATCH_ITEMS)
        results = await self._match(request, texts)
        return await offload_if(len(results) > _QUICK_RESULTS, lambda: _batch_response(results))

    async def get_cache_stats(self, _: pb.GetCacheStatsRequest) -> pb.GetCacheStatsResponse:
        counts = sorted(self._engine.cache.counts.items())
        return pb.GetCacheStatsResponse(
            kinds=[pb.CacheStats(kind=kind, **own) for kind, own in counts]
        )

    async def _match(
        self, request: pb.MatchRequest | pb.BatchMatchRequest, texts: list[str]
    ) -> list[Result]:
        name = checks.check_name(request.collection, "collection")
        top_k = checks.check_count(request.top_k, "top_k", 0, limits.TOP_K) or limits.DEFAULT_TOP_K
        if len(texts) * top_k > limits.BATCH_HITS:
            raise InvalidArgumentError(
                f"texts times top_k is {len(texts) * top_k:,}; the limit is {limits.BATCH_HITS:,}"
            )
        where = checks.check_where(wire.read_struct(request.where))
        options = Options(top_k, request.method, where, request.model, request.skip_cache)
        view = await self._engine.views.get(name, request.min_revision)
        results = await self._engine.matcher.match(view, texts, options)
        for result in results:
            telemetry.count(telemetry.DECISIONS, result.decision)
        return results


def _batch_response(results: list[Result]) -> pb.BatchMatchResponse:
    response, size = pb.BatchMatchResponse(), 0
    for result in results:
        wire.write_result(result, written := response.results.add())
        if (size := size + written.ByteSize()) > limits.RESPONSE_BYTES:
            raise response_too_large()
    return response
