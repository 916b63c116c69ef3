"""FeedbackService."""

import asyncio
from dataclasses import asdict
from typing import Any

from samesay import checks, limits
from samesay.feedback import check_feedback, read_feedback, write_feedback
from samesay.types import Feedback
from samesay.v1 import feedback_pb2 as pb
from samesay_server.collections.store.labels import label_id
from samesay_server.engine import Engine
from samesay_workers import tasks
from samesay_workers.revisions import Revision

_LOG_BYTES_PER_COST = 1_000


class FeedbackService:
    DESCRIPTOR = pb.DESCRIPTOR.services_by_name["FeedbackService"]

    def __init__(self, engine: Engine) -> None:
        self._engine, self._catalog = engine, engine.catalog

    async def add_feedback(self, request: pb.AddFeedbackRequest) -> pb.AddFeedbackResponse:
        name, labels = checks.collection_of(request), await asyncio.to_thread(_labels, request)
        revision = await self._catalog.add_feedback(name, labels)
        return pb.AddFeedbackResponse(ids=map(label_id, labels), revision=revision)

    async def list_feedback(self, request: pb.ListFeedbackRequest) -> pb.ListFeedbackResponse:
        labels = await self._catalog.feedback(checks.collection_of(request))
        return await asyncio.to_thread(
            pb.ListFeedbackResponse, feedback=map(write_feedback, labels)
        )

    async def delete_feedback(self, request: pb.DeleteFeedbackRequest) -> pb.DeleteFeedbackResponse:
        ids = checks.check_each(request.ids, "ids", checks.check_id, limits.FEEDBACK)
        revision, count = await self._catalog.delete_feedback(checks.collection_of(request), ids)
        return pb.DeleteFeedbackResponse(revision=revision, deleted_count=count)

    async def find_unanswered(self, request: pb.FindUnansweredRequest) -> pb.FindUnansweredResponse:
        name, engine = checks.collection_of(request), self._engine
        limit = checks.check_count(request.limit, "limit", 0, limits.BATCH_ITEMS)
        log = await engine.query_log.read(name)

        async def find(revision: Revision) -> Any:
            settings, labels = revision.head.settings, await self._catalog.feedback(name)
            encoder = await engine.models.recorded(settings.encoder)
            pair_model = settings.pair_model and await engine.models.recorded(settings.pair_model)
            graphs = encoder.graph, pair_model.graph if pair_model else None
            return await engine.pool.call(
                tasks.FindUnanswered(
                    revision.name, *graphs, log, labels, limit or limits.DEFAULT_GROUPS
                )
            )

        groups = await self._catalog.on_latest(name, find) if log else []
        return await asyncio.to_thread(pb.FindUnansweredResponse, groups=map(asdict, groups))

    async def get_usage(self, request: pb.GetUsageRequest) -> pb.GetUsageResponse:
        log = await self._engine.query_log.read(name := checks.collection_of(request))
        cost = 10 + sum(len(part.queries) for part in log) / _LOG_BYTES_PER_COST
        days, counts = await self._engine.pool.call(tasks.CountUsage(log), cost)
        most_used = [entry_id for entry_id, _ in counts.most_common(limits.BATCH_ITEMS)]
        return pb.GetUsageResponse(
            days=[asdict(own) | {"day": own.day.isoformat()} for own in days],
            entries=[
                pb.EntryUsage(id=entry.id, text=entry.text, count=counts[entry.id])
                for entry in await self._catalog.get(name, most_used)
            ],
        )

    async def clear_query_log(self, request: pb.ClearQueryLogRequest) -> pb.ClearQueryLogResponse:
        await self._engine.query_log.clear(checks.collection_of(request))
        return pb.ClearQueryLogResponse()


def _labels(request: pb.AddFeedbackRequest) -> list[Feedback]:
    return checks.check_each(
        request.feedback,
        "feedback",
        lambda label, field: check_feedback(read_feedback(label), field),
        limits.FEEDBACK,
    )
