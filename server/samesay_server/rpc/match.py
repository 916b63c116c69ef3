"""MatchService."""

from collections import defaultdict
from typing import Any

from samesay import checks, limits, wire
from samesay.errors import InvalidArgumentError, response_too_large
from samesay.v1 import match_pb2 as pb
from samesay_search.matching.methods import METHODS
from samesay_search.tally import TALLY
from samesay_server import telemetry
from samesay_server.engine import Engine
from samesay_server.matcher import MatchOptions, reply_bytes
from samesay_server.rpc.admission import Admission
from samesay_workers.revisions import Revision

_METHOD_NAMES = list(METHODS)


class MatchService:
    DESCRIPTOR = pb.DESCRIPTOR.services_by_name["MatchService"]

    def __init__(self, engine: Engine, admission: Admission) -> None:
        self._engine, self._admission = engine, admission

    async def match(self, request: pb.MatchRequest) -> bytes:
        return await self._match(request, [checks.check_text(request.text, "text")])

    async def batch_match(self, request: pb.BatchMatchRequest) -> bytes:
        texts = checks.check_each(request.texts, "texts", checks.check_text, limits.BATCH_ITEMS)
        return await self._match(request, texts)

    async def get_cache_stats(self, _: pb.GetCacheStatsRequest) -> pb.GetCacheStatsResponse:
        kinds: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        for (name, *labels), count in telemetry.total_tally(self._engine.pool).items():
            if name == "cache_lookups":
                kinds[labels[0]][labels[1]] = count
        return pb.GetCacheStatsResponse(
            kinds=[pb.CacheStats(kind=kind, **kinds[kind]) for kind in sorted(kinds)]
        )

    async def _match(
        self, request: pb.MatchRequest | pb.BatchMatchRequest, texts: list[str]
    ) -> bytes:
        name = checks.collection_of(request)
        top_k = checks.check_count(request.top_k, "top_k", 0, limits.TOP_K) or limits.DEFAULT_TOP_K
        if len(texts) * top_k > limits.BATCH_HITS:
            raise InvalidArgumentError(
                f"texts times top_k is {len(texts) * top_k:,}; the limit is {limits.BATCH_HITS:,}"
            )
        has_filter = request.HasField("where")
        where = checks.check_where(wire.read_struct(request.where)) if has_filter else {}
        method = METHODS[checks.check_choice(request.method, "method", _METHOD_NAMES)]
        options = MatchOptions(top_k, method, where, request.model, request.skip_cache)

        async def match(revision: Revision) -> bytes:
            held = self._admission.hold_reply(len(texts) * reply_bytes(revision, top_k))
            try:
                results = await self._engine.matcher.match(revision, texts, options)
            finally:
                self._admission.release_reply(held)
            if sum([len(packed) for _, packed in results]) > limits.RESPONSE_BYTES:
                raise response_too_large()
            for decision, _ in results:
                TALLY["decisions", decision] += 1
            if revision.head.settings.log_queries and not (request.skip_log or request.skip_cache):
                for text, (decision, packed) in zip(texts, results, strict=True):
                    hits = pb.MatchResponse.FromString(packed).result.hits
                    query = text, decision, hits[0].id if hits else "", where
                    self._engine.query_log.record(name, query)
            return b"".join([packed for _, packed in results])

        return await self._engine.indexes.use(name, request.min_revision, match)
