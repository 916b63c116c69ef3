"""Collections and entries: prepares each write, commits it, and shows it to queries."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from samesay.checks import check_choice
from samesay.errors import Error, FailedPreconditionError, NotFoundError, UnavailableError
from samesay.types import Entry, Feedback, LabelledQuery
from samesay_methods.glossary import Glossary, library_versions
from samesay_search.criteria import Criteria, Selection
from samesay_search.records import (
    CollectionSettings,
    Head,
    Misread,
    ModelRef,
    PreparedEntry,
    Switch,
)
from samesay_server.collections.indexes import Indexes
from samesay_server.collections.merging import merged
from samesay_server.collections.preparing import prepare
from samesay_server.collections.store.etags import NO_ETAGS, Etags
from samesay_server.collections.store.heads import OvertakenError
from samesay_server.collections.store.rows import Page
from samesay_server.collections.store.store import Store
from samesay_server.models.registry import ModelRegistry
from samesay_server.models.roles import ENCODER_ROLES
from samesay_workers import tasks
from samesay_workers.errors import WorkerError
from samesay_workers.pool import Pool
from samesay_workers.revisions import Revision

log = logging.getLogger(__name__)

_INDEX_BYTES_PER_COST = 300  # of reading every entry again
_FILTERED_PER_COST = 10_000  # entries, for each key of a filter
_SEARCHED_BYTES_PER_COST = 10_000
_BYTES_PER_SEARCHED_ENTRY = 200  # what an entry costs beside its own bytes


class Catalog:
    def __init__(self, store: Store, pool: Pool, indexes: Indexes, models: ModelRegistry) -> None:
        self._pool = pool
        self._store = store
        self._indexes = indexes
        self._models = models
        # Writes wait while settings change, or a steady stream of them would always overtake it.
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def create(
        self, name: str, language: str, encoder: str, values: Mapping[str, Any]
    ) -> Head:
        language = check_choice(language, "language", list(ENCODER_ROLES))
        settings = CollectionSettings(
            language=language,
            encoder=await self._encoder(encoder, language),
            libraries=library_versions(),
        )
        settings = settings.changed(await self._resolved(values))
        await asyncio.to_thread(settings.glossary)  # so that one that can't be made is never stored
        async with self.turn(name):
            head = await self.commit(name, lambda: self._store.create(name, settings))
        await self._indexes.get(name)
        return head

    async def describe(self, name: str) -> Head:
        return await asyncio.to_thread(self._store.head, name)

    async def describe_all(self) -> list[Head]:
        return await asyncio.to_thread(self._store.heads)

    async def on_latest[T](self, name: str, job: Callable[[Revision], Awaitable[T]]) -> T:
        """Runs a job on a revision with every write that any server has committed."""
        return await self._indexes.use(name, (await self.describe(name)).revision, job)

    async def update(
        self,
        name: str,
        values: Mapping[str, Any],
        like: Head | None = None,
        queries: Sequence[LabelledQuery] | None = None,
    ) -> Head:
        """A value of None is the default. `queries` take the place of those that are kept.

        With `like`, only if the models and the tuning are still that one's. New models are only
        noted, as a switch, for the `Switcher` to carry out.
        """
        values, misread = await self._resolved(values), dict[Glossary, Misread]()
        async with self.turn(name):
            while True:
                try:
                    return await self._try_update(name, values, like, queries, misread)
                except OvertakenError:  # by another server
                    continue

    async def drop(self, name: str) -> int:
        async with self.turn(name):
            return await self.commit(name, lambda: self._store.drop(name))

    async def adapt_to_libraries(self, head: Head) -> None:
        """Prepares again the entries that other versions of the text libraries read otherwise.

        A server does so only as it starts, so replicas of two versions can't fight over them.
        """
        if head.settings.libraries != library_versions():
            log.info("Checking collection %r against %s", head.name, library_versions())
            try:
                await self.update(head.name, {"libraries": library_versions()})
            except Error as error:
                log.warning("Collection %r could not be checked: %s", head.name, error)

    async def upsert(self, name: str, entries: Sequence[Entry], if_match: Etags = NO_ETAGS) -> int:
        head = await self.describe(name)
        batch = await self._prepare(name, entries, head.settings)

        def write() -> int:
            return self._store.upsert(name, batch, self._settings_to_write_under(head), if_match)

        try:
            async with self.turn(name):
                return await self.commit(name, write)
        except OvertakenError:
            return await self.upsert(name, entries, if_match)

    async def merge(
        self, name: str, ids: Sequence[str], answer: str | None, if_match: Etags
    ) -> tuple[Entry, int]:
        """Merges entries into the first of them. Returns it, and the new revision."""
        async with self.turn(name):
            while True:
                try:
                    return await self._try_merge(name, ids, answer, if_match)
                except OvertakenError:  # by another server
                    continue

    async def delete(self, name: str, ids: Sequence[str], if_match: Etags) -> tuple[int, int]:
        async with self.turn(name):
            return await self.commit(name, lambda: self._store.delete(name, ids, if_match))

    async def delete_where(
        self, name: str, where: dict[str, Any], if_match: Etags
    ) -> tuple[int, int, str]:
        """The new revision, how many entries it deleted, and why if none."""
        if not where:
            note = "the filter is empty, so nothing was deleted"
            return (await self.describe(name)).revision, 0, note

        async def delete(selection: Selection) -> tuple[int, int, str]:
            write = partial(self._store.delete_selected, selection, if_match)
            async with self.turn(name):
                revision, count = await self.commit(name, write)
            return revision, count, "" if count else selection.note

        return await self._on_selection(name, Criteria(where), delete)

    async def add_feedback(self, name: str, labels: Sequence[Feedback]) -> int:
        async with self.turn(name):
            return await self.commit(name, lambda: self._store.add_feedback(name, labels))

    async def delete_feedback(self, name: str, ids: Sequence[str]) -> tuple[int, int]:
        async with self.turn(name):
            return await self.commit(name, lambda: self._store.delete_feedback(name, ids))

    async def feedback(self, name: str) -> list[Feedback]:
        return await asyncio.to_thread(self._store.feedback, name)

    async def get(self, name: str, ids: Sequence[str]) -> list[Entry]:
        stored = await asyncio.to_thread(self._store.get, name, ids)
        return [stored[entry_id] for entry_id in ids if entry_id in stored]

    async def stored_ids(self, name: str, ids: Sequence[str]) -> set[str]:
        return await asyncio.to_thread(self._store.stored_ids, name, ids)

    async def page(self, name: str, after_id: str, size: int, criteria: Criteria) -> Page:
        if not any(criteria):
            return await asyncio.to_thread(self._store.page, name, after_id, size)

        def read(selection: Selection) -> Awaitable[Page]:
            return asyncio.to_thread(self._store.page_selected, selection, after_id, size)

        return await self._on_selection(name, criteria, read)

    async def change_queries(
        self, name: str, change: Callable[[list[LabelledQuery]], Sequence[LabelledQuery]]
    ) -> None:
        await asyncio.to_thread(self._store.change_queries, name, change)

    async def kept_queries(self, name: str) -> list[LabelledQuery]:
        return await asyncio.to_thread(self._store.kept_queries, name)

    async def _on_selection[T](
        self, name: str, criteria: Criteria, use: Callable[[Selection], Awaitable[T]]
    ) -> T:
        """A worker selects. For a large search it is one in the background, so no query waits."""

        def select(revision: Revision) -> Awaitable[Selection]:
            each = len(criteria.where) / _FILTERED_PER_COST
            if criteria.search:
                size = _BYTES_PER_SEARCHED_ENTRY + revision.mean_entry_bytes
                each += size / _SEARCHED_BYTES_PER_COST
            cost = 10 + each * revision.head.entry_count
            return self._pool.call(tasks.Select(revision.name, criteria), cost)

        while True:
            try:
                return await use(await self.on_latest(name, select))
            except OvertakenError:  # the changes since are no longer kept, or of another history
                await self._indexes.refresh(name)

    async def _try_merge(
        self, name: str, ids: Sequence[str], answer: str | None, if_match: Etags
    ) -> tuple[Entry, int]:
        head = await self.describe(name)
        stored = await asyncio.to_thread(self._store.get, name, ids)
        for entry_id in ids:
            if entry_id not in stored:
                kind = FailedPreconditionError if if_match.get(entry_id) else NotFoundError
                raise kind(f"entry {entry_id!r} is not in {name!r}, so nothing was merged")
        entry = await asyncio.to_thread(merged, [stored[own] for own in ids], answer)
        (prepared,) = await self._prepare(name, [entry], head.settings, ids)

        def write() -> int:
            sources = {own.id: own.etag for own in stored.values()}
            under = self._settings_to_write_under(head)
            return self._store.merge(name, prepared, sources, under, if_match)

        return entry, await self.commit(name, write)

    def _settings_to_write_under(self, head: Head) -> CollectionSettings:
        if head.settings.libraries in ("", library_versions()):
            return head.settings
        # Versions are mixed from here on, so the next server to start checks the entries.
        return self._store.update(head, head.settings.changed({"libraries": None})).settings

    async def _try_update(
        self,
        name: str,
        values: Mapping[str, Any],
        like: Head | None,
        queries: Sequence[LabelledQuery] | None,
        misread: dict[Glossary, Misread],
    ) -> Head:
        old = await self.describe(name)
        if like and _models_of(like.settings) != _models_of(old.settings):
            raise FailedPreconditionError(f"collection {name!r} has other models now; try again")
        if like and like.settings.tuning != old.settings.tuning:
            raise FailedPreconditionError(f"collection {name!r} has another tuning now; try again")
        settings, reread = old.settings.changed(await self._as_switch(values, old.settings)), []
        if not settings.reads_like(old.settings):
            settings = settings.changed({"libraries": library_versions()})
            entries = await self._misread(old, settings, misread)
            reread = await self._prepare(name, entries, settings) if entries else []
        return await self.commit(name, lambda: self._store.update(old, settings, reread, queries))

    async def _misread(
        self, old: Head, settings: CollectionSettings, earlier: dict[Glossary, Misread]
    ) -> list[Entry]:
        """`earlier` keeps what was found, for another try at the same update."""
        glossary = await asyncio.to_thread(settings.glossary)

        def find(revision: Revision) -> Awaitable[Misread]:
            task = tasks.FindMisread(revision.name, settings, earlier.get(glossary))
            return self._pool.call(task, 10 + revision.size / _INDEX_BYTES_PER_COST)

        earlier[glossary] = await self._indexes.use(old.name, old.revision, find)
        return earlier[glossary].entries

    async def _resolved(self, values: Mapping[str, Any]) -> dict[str, Any]:
        if name := values.get("pair_model"):
            return {
                **values,
                "pair_model": (await self._models.named(name, "pair", "pair_model")).ref,
            }
        return dict(values)

    async def _as_switch(
        self, values: Mapping[str, Any], old: CollectionSettings
    ) -> Mapping[str, Any]:
        others = dict(values)
        models = {key: others.pop(key) for key in ("encoder", "pair_model") if key in others}
        if not models:
            return values
        if "encoder" in models:
            models["encoder"] = await self._encoder(models["encoder"], old.language)
        is_under_way = old.switch and not old.switch.error
        wanted = _models_of(old.switch if old.switch and is_under_way else old) | models
        return others | {"switch": None if wanted == _models_of(old) else Switch(**wanted)}

    async def _encoder(self, name: str | None, language: str) -> ModelRef:
        return (await self._models.named(name or ENCODER_ROLES[language], "encoder", "encoder")).ref

    async def _prepare(
        self,
        name: str,
        entries: Sequence[Entry],
        settings: CollectionSettings,
        made_from: Sequence[str] = (),
    ) -> list[PreparedEntry]:
        ids = made_from or [entry.id for entry in entries]
        encoder = await self._models.recorded(settings.encoder)
        stored = await asyncio.to_thread(self._store.vectors, name, ids)
        return await prepare(self._pool, entries, settings, encoder, stored)

    async def commit[T](self, name: str, write: Callable[[], T]) -> T:
        """Shielded: a caller who hangs up must not leave a commit that queries can't see."""

        async def commit_and_show() -> T:
            result = await asyncio.to_thread(write)
            try:
                await self._indexes.refresh(name)
            except (FailedPreconditionError, UnavailableError, WorkerError) as error:
                # The write stands, and a later read catches up.
                log.warning("A write was committed, and then %s", error)
            return result

        return await asyncio.shield(commit_and_show())

    def turn(self, name: str) -> asyncio.Lock:
        """Held while this server commits to a collection."""
        return self._turns.setdefault(name, asyncio.Lock())


def _models_of(holder: CollectionSettings | Switch) -> dict[str, Any]:
    return {"encoder": holder.encoder, "pair_model": holder.pair_model}
