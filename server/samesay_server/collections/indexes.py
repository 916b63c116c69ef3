"""Keeps the newest revision of each collection, and brings it up to date with the database."""

import asyncio
import contextlib
import functools
import logging
from collections.abc import Awaitable, Callable, Generator
from dataclasses import replace
from weakref import WeakValueDictionary

from samesay.errors import NotFoundError, UnavailableError
from samesay_search.records import Head
from samesay_server.collections.building import compaction_cost, next_revision
from samesay_server.collections.snapshot_folder import SnapshotFolder, remove
from samesay_server.collections.store.rows import Changes
from samesay_server.collections.store.store import Store
from samesay_server.models.registry import ModelRegistry
from samesay_workers import tasks
from samesay_workers.errors import StaleIndexError, WorkerDiedError, WorkerError
from samesay_workers.pool import Pool
from samesay_workers.revisions import LEAST_FILE_BYTES, MOST_CHANGE_BYTES, Revision

log = logging.getLogger(__name__)

TIDY_SECONDS = 120
"""How often snapshots are rewritten, so that deleted entries leave their files."""

_MOST_SEGMENTS = 256
_ATTEMPTS = 5
_CLOSING_SECONDS = 4


class Indexes:
    def __init__(
        self,
        store: Store,
        pool: Pool,
        models: ModelRegistry,
        folder: SnapshotFolder,
        is_shared: bool,
    ) -> None:
        self.loaded: dict[str, Revision] = {}
        self._store, self._pool, self._folder, self._is_shared = store, pool, folder, is_shared
        self._next_revision = functools.partial(next_revision, pool, models)
        self._locks = WeakValueDictionary[str, asyncio.Lock]()
        self._compactions: dict[str, asyncio.Task[None]] = {}
        self._turns_to_compact = asyncio.Semaphore(max(pool.size // 2, 2))

    async def get(self, name: str, min_revision: int = 0) -> Revision:
        revision = self.loaded.get(name)
        if revision is not None and revision.head.revision >= min_revision:
            return revision
        # Shielded, so that a long rebuild outlives an impatient caller.
        return await asyncio.shield(self._catch_up(name, min_revision))

    async def use[T](
        self, name: str, min_revision: int, job: Callable[[Revision], Awaitable[T]]
    ) -> T:
        """Runs a job on one revision, and again on another if that one's file has gone."""
        for _ in range(_ATTEMPTS):
            revision = await self.get(name, min_revision)
            try:
                return await job(revision)
            except StaleIndexError:
                self._forget_if_damaged(name)
        raise UnavailableError(f"the index of {name!r} keeps changing on disk", retry_after=1)

    async def refresh(self, name: str) -> None:
        """Makes every later query see all that has been committed."""
        async with self._lock(name):
            if name in self.loaded or self._folder.has_unread(name):
                with contextlib.suppress(NotFoundError):
                    await self._advance(name)

    async def preview(self, parts: Generator[Changes]) -> Revision:
        """A revision that is never served. Its maker removes its file."""
        return await self._next_revision(None, parts, self._folder.new_file(""))

    def with_head(self, revision: Revision, head: Head) -> Revision:
        return self._pool.publish(replace(revision, head=head))

    async def keep_tidy(self) -> None:
        while True:
            await asyncio.sleep(TIDY_SECONDS)
            self._tidy()

    async def close(self) -> None:
        """Leaves files that hold no deleted entry, and that a restart has little to add to."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_CLOSING_SECONDS):
                while self._tidy():
                    await asyncio.wait(self._compactions.values())
        for compaction in self._compactions.values():
            compaction.cancel()
        await asyncio.gather(*self._compactions.values(), return_exceptions=True)
        for revision in self.loaded.values():
            if revision.has_deletions:
                remove(revision.file)

    async def _catch_up(self, name: str, min_revision: int) -> Revision:
        async with self._lock(name):
            revision = self.loaded.get(name)
            if revision is None or revision.head.revision < min_revision:
                revision = await self._advance(name)
            return revision

    async def _advance(self, name: str) -> Revision:
        attempts = 0
        while True:
            try:
                return await self._try_to_advance(name)
            except StaleIndexError, WorkerDiedError:
                self._forget_if_damaged(name)
                if (attempts := attempts + 1) == _ATTEMPTS:
                    self._replace(name, None)
                    raise WorkerError(f"the index of {name!r} could not be built") from None
            except Exception as error:
                # It may be behind a commit. Only one that a follower will advance may stay.
                if not (self._is_shared and isinstance(error, UnavailableError)):
                    self._replace(name, None)
                raise

    async def _try_to_advance(self, name: str) -> Revision:
        old = self.loaded.get(name) or await self._left_on_disk(name)
        parts = self._store.changes(name, old.head if old else None)
        try:
            revision = await self._next_revision(old, parts, self._folder.new_file(name))
        except BaseException:
            if old and name not in self.loaded:
                remove(old.file)
            raise
        if old and old.file != revision.file:
            remove(old.file)
        self.loaded[name] = revision
        if _has_outgrown_its_snapshot(revision) or len(revision.segments) > _MOST_SEGMENTS:
            self._start_compaction(name, is_whole=_has_outgrown_its_snapshot(revision))
        return revision

    async def _left_on_disk(self, name: str) -> Revision | None:
        """The store then says what has happened since, or that it is of another history."""
        if not self._folder.has_unread(name):
            return None
        head = await asyncio.to_thread(self._store.head, name)
        if not (found := await asyncio.to_thread(self._folder.take, name)):
            return None
        snapshot, label = found
        head = replace(head, revision=label.revision, token=label.token)
        return self._pool.publish(Revision(head, (snapshot,)))

    def _replace(self, name: str, revision: Revision | None) -> None:
        if (old := self.loaded.pop(name, None)) and old.file != (revision and revision.file):
            remove(old.file)
        if revision:
            self.loaded[name] = revision

    def _forget_if_damaged(self, name: str) -> None:
        if (revision := self.loaded.get(name)) and revision.file and not revision.file.is_intact():
            log.warning("The index file of %r has changed or gone; building it again", name)
            self._replace(name, None)

    def _tidy(self) -> bool:
        """Returns whether any compaction is running."""
        for name, revision in self.loaded.items():
            if (
                revision.file and revision.has_deletions
            ) or revision.change_bytes > LEAST_FILE_BYTES:
                self._start_compaction(name, is_whole=True)
        return bool(self._compactions)

    def _start_compaction(self, name: str, is_whole: bool) -> None:
        if name not in self._compactions:
            self._compactions[name] = asyncio.create_task(self._compact(name, is_whole))

    async def _compact(self, name: str, is_whole: bool) -> None:
        """Merges a revision's changes with each other, or also with its snapshot. Writes go on."""
        file, is_in_use = self._folder.new_file(name), False
        try:
            async with self._turns_to_compact:
                if not (old := self.loaded.get(name)):
                    return
                cost = compaction_cost(old.size if is_whole else old.change_bytes)
                task = tasks.Compact(old.name, file if is_whole else None)
                merged = await self._pool.call(task, cost)
            async with self._lock(name):
                if (now := self.loaded.get(name)) and now.snapshot_id == old.snapshot_id:
                    kept = () if is_whole else old.segments[:1]
                    segments = (*kept, merged, *now.segments[len(old.segments) :])
                    self._replace(name, self._pool.publish(Revision(now.head, segments)))
                    is_in_use = True
        except StaleIndexError:
            self._forget_if_damaged(name)
        except Exception as error:
            log.warning("The index of %r could not be compacted: %s", name, type(error).__name__)
        finally:
            del self._compactions[name]
            if not is_in_use:
                remove(file)

    def _lock(self, name: str) -> asyncio.Lock:
        return self._locks.setdefault(name, asyncio.Lock())


def _has_outgrown_its_snapshot(revision: Revision) -> bool:
    limit = min(max(revision.segments[0].size // 4, LEAST_FILE_BYTES), MOST_CHANGE_BYTES)
    return revision.change_bytes > limit
