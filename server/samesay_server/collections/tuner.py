"""Keeps a collection's labelled queries, has a worker tune on them, and stores the outcome."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakValueDictionary

from samesay.checks import quote
from samesay.errors import InvalidArgumentError
from samesay.types import LabelledQuery, TuneReport
from samesay_search.records import Head, Tuning
from samesay_search.tuning import labels
from samesay_server.collections.backup import Backup, check_models, not_a_backup
from samesay_server.collections.catalog import Catalog
from samesay_server.models.registry import ModelRegistry
from samesay_workers import tasks
from samesay_workers.pool import Pool
from samesay_workers.revisions import Revision

_CHECK_COST = 20


class Tuner:
    def __init__(self, pool: Pool, catalog: Catalog, models: ModelRegistry) -> None:
        self._pool = pool
        self._catalog = catalog
        self._models = models
        # One tuning of a collection at a time, so that each starts from the one before.
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def tune(self, name: str, queries: Sequence[LabelledQuery]) -> TuneReport:
        """Learns from these queries and from all that the collection has kept."""
        async with self._turns.setdefault(name, asyncio.Lock()):
            await self._check_ids(name, queries)
            kept, forgotten = await self._keep(name, queries)
            head, tuning, report = await self._catalog.on_latest(name, lambda r: self.fit(r, kept))
            if tuning != head.settings.tuning:
                head = await self._catalog.update(name, {"tuning": tuning}, like=head)
        note = report.note + _note_on_labels(len(kept), forgotten)
        return replace(report, note=note, revision=head.revision)

    async def fit(
        self, revision: Revision, queries: Sequence[LabelledQuery]
    ) -> tuple[Head, Tuning | None, TuneReport]:
        """Changes nothing."""
        settings = revision.head.settings
        encoder = await self._models.recorded(settings.encoder)
        pair_model = settings.pair_model and await self._models.recorded(settings.pair_model)
        is_stock, graph = self._models.is_built_in(encoder), pair_model and pair_model.graph
        task = tasks.Tune(revision.name, queries, encoder.graph, is_stock, graph or None)
        tuning, report = await self._pool.call(task)
        return revision.head, tuning, report

    async def restore(self, name: str, backup: Backup) -> Head:
        """Refuses anything that a query would later trip over."""

        async def check(revision: Revision) -> Head:
            check_models(backup, revision.head.settings)
            if backup.tuning:
                task = tasks.CheckTuning(revision.name, backup.tuning)
                if not await self._pool.call(task, _CHECK_COST):
                    raise not_a_backup()
            return revision.head

        head = await self._catalog.on_latest(name, check)
        values = {"tuning": backup.tuning}
        return await self._catalog.update(name, values, like=head, queries=backup.queries)

    async def _check_ids(self, name: str, queries: Sequence[LabelledQuery]) -> None:
        named = list({entry_id for query in queries for entry_id in query.relevant})
        stored = await self._catalog.stored_ids(name, named)
        for number, query in enumerate(queries):
            if unknown := [entry_id for entry_id in query.relevant if entry_id not in stored]:
                raise InvalidArgumentError(
                    f"queries[{number}].relevant names {quote(unknown[0])}, "
                    "which is not an entry's id"
                )

    async def _keep(
        self, name: str, queries: Sequence[LabelledQuery]
    ) -> tuple[list[LabelledQuery], int]:
        """All the queries that are now kept, and how many old ones made way for these."""
        if not queries:
            return await self._catalog.kept_queries(name), 0
        every, kept = list[LabelledQuery](), list[LabelledQuery]()

        def add(old: list[LabelledQuery]) -> list[LabelledQuery]:
            every[:] = labels.merged(old, queries)
            kept[:] = labels.newest(every)
            return kept

        await self._catalog.change_queries(name, add)
        return kept, len(every) - len(kept)


def _note_on_labels(kept: int, forgotten: int) -> str:
    note = f" Labelled queries kept for the next tuning: {kept:,}." if kept else ""
    if forgotten:
        note += f" That is the limit, so the oldest {forgotten:,} were forgotten."
    return note
