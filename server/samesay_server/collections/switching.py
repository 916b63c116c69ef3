"""Moves a collection to other models in the background, while the old ones go on serving.

The wish is a setting, and new vectors are stored as they are made, so a restart picks up the work.
"""

import asyncio
import contextlib
import logging
from dataclasses import replace

import numpy as np

from samesay.errors import Error, NotFoundError, UnavailableError
from samesay.types import SwitchInfo
from samesay_search.records import CollectionSettings, Head, ModelRef, Switch, Tuning
from samesay_server.collections.catalog import Catalog
from samesay_server.collections.indexes import Indexes
from samesay_server.collections.preparing import encode
from samesay_server.collections.snapshot_folder import remove
from samesay_server.collections.store.heads import OvertakenError
from samesay_server.collections.store.staging import Staging
from samesay_server.collections.tuner import Tuner
from samesay_server.models.registry import ModelRegistry
from samesay_workers.pool import Pool
from samesay_workers.revisions import Revision

log = logging.getLogger(__name__)

_ENTRIES_PER_STEP = 500
_PATIENCE_SECONDS = 1.0
_RETRY_SECONDS = 2.0


class Switcher:
    def __init__(
        self,
        staging: Staging,
        pool: Pool,
        catalog: Catalog,
        indexes: Indexes,
        models: ModelRegistry,
        tuner: Tuner,
    ) -> None:
        self._staging = staging
        self._catalog = catalog
        self._pool = pool
        self._indexes = indexes
        self._models = models
        self._tuner = tuner
        self._jobs: dict[str, asyncio.Task[None]] = {}

    async def resume(self) -> None:
        """As a server starts: picks up switches, and any change in the text libraries."""
        for head in await self._catalog.describe_all():
            await self._catalog.adapt_to_libraries(head)
            self._start(head)

    async def follow(self, head: Head) -> Head:
        """Acts on new settings. A quick switch is over by the time that this returns."""
        if job := self._start(head):
            await asyncio.wait([job], timeout=_PATIENCE_SECONDS)
            return await self._catalog.describe(head.name)
        return head

    async def progress(self, head: Head) -> SwitchInfo | None:
        if not (switch := head.settings.switch):
            return None
        done = head.entry_count
        if (encoder := switch.encoder.fingerprint) != head.settings.encoder.fingerprint:
            done = await asyncio.to_thread(self._staging.count, head.name, encoder)
        pair_model = switch.pair_model.name if switch.pair_model else ""
        return SwitchInfo(switch.encoder.name, pair_model, done, switch.error)

    def close(self) -> None:
        for job in self._jobs.values():
            job.cancel()

    def _start(self, head: Head) -> asyncio.Task[None] | None:
        if running := self._jobs.pop(head.name, None):
            running.cancel()
        if (switch := head.settings.switch) and not switch.error:
            self._jobs[head.name] = asyncio.create_task(self._run(head.name, switch))
        return self._jobs.get(head.name)

    async def _run(self, name: str, switch: Switch) -> None:
        while True:
            try:
                return await self._try(name, switch)
            except OvertakenError:
                continue
            except UnavailableError:
                await asyncio.sleep(_RETRY_SECONDS)
            except NotFoundError:
                return None
            except Exception as error:
                return await self._give_up(name, switch, error)

    async def _give_up(self, name: str, switch: Switch, error: Exception) -> None:
        cause = str(error) if isinstance(error, Error) else type(error).__name__
        log.error("Collection %r keeps its models: %s", name, cause)
        with contextlib.suppress(NotFoundError):
            await self._catalog.update(name, {"switch": switch.model_copy(update={"error": cause})})

    async def _try(self, name: str, switch: Switch) -> None:
        head = await self._catalog.describe(name)
        if head.settings.switch != switch:  # it was called off, or another server finished it
            return
        models = {"encoder": switch.encoder, "pair_model": switch.pair_model}
        settings = head.settings.changed(models | {"switch": None, "tuning": None})
        reached = await self._stage(head, switch.encoder, 0)
        settings = settings.changed({"tuning": await self._tuning(head, settings)})
        reached = await self._stage(head, switch.encoder, reached)
        async with self._catalog.turn(name):  # writes wait only for the last few entries
            await self._stage(head, switch.encoder, reached)
            await self._catalog.commit(name, lambda: self._staging.finish(head, settings))
        log.info("Collection %r has switched models", name)

    async def _stage(self, head: Head, ref: ModelRef, after: int) -> int:
        """Gives new vectors to entries from that revision on. Returns the one that it reached."""
        if ref.fingerprint == head.settings.encoder.fingerprint:
            return after
        encoder, own = await self._models.recorded(ref), (head.name, ref.fingerprint)
        while found := await asyncio.to_thread(
            self._staging.missing, *own, after, _ENTRIES_PER_STEP
        ):
            texts = [phrasing.text for item in found.values() for phrasing in item.phrasings]
            vectors = np.array(await encode(self._pool, encoder, texts))
            edges = np.cumsum([len(item.phrasings) for item in found.values()])
            staged = dict(zip(found, np.split(vectors, edges[:-1]), strict=True))
            after = await asyncio.to_thread(self._staging.add, *own, staged)
        return after

    async def _tuning(self, head: Head, settings: CollectionSettings) -> Tuning | None:
        """Fitted on the collection as it will be."""
        queries = await self._catalog.kept_queries(head.name)

        async def fit(live: Revision) -> Tuning | None:
            coming = replace(live.head, settings=settings)
            if not queries and not live.has_variants:
                return None
            if settings.encoder.fingerprint == head.settings.encoder.fingerprint:
                return (await self._tuner.fit(self._indexes.with_head(live, coming), queries))[1]
            preview = await self._indexes.preview(self._staging.preview(coming))
            try:
                return (await self._tuner.fit(preview, queries))[1]
            finally:
                remove(preview.file)

        return await self._indexes.use(head.name, head.revision, fit)
