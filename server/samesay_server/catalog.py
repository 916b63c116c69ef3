"""Collections and entries: prepares each write, commits it, and shows it to queries."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from samesay.checks import check_choice
from samesay.errors import FailedPreconditionError
from samesay.types import Entry
from samesay_server.models.registry import Models
from samesay_server.preparing import misread_entries, prepare
from samesay_server.records import CollectionSettings, Head, PreparedEntry
from samesay_server.store.store import OvertakenError, Store
from samesay_server.views import Views

T = TypeVar("T")

_ENCODER_ROLES = {"multilingual": "embedding", "en": "embedding-en"}


class Catalog:
    def __init__(self, store: Store, views: Views, models: Models) -> None:
        self._store = store
        self._views = views
        self._models = models
        # Writes wait while settings change, or a steady stream of them would always overtake it.
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def create(
        self, name: str, language: str, encoder: str, values: Mapping[str, Any]
    ) -> Head:
        language = check_choice(language, "language", list(_ENCODER_ROLES))
        model = await self._models.named(encoder or _ENCODER_ROLES[language], "encoder", "encoder")
        settings = CollectionSettings(language=language, encoder=model.ref)
        settings = settings.changed(await self._resolved(values))
        await asyncio.to_thread(settings.glossary)  # so that one that can't be made is never stored
        async with self._turn(name):
            head = await self._commit(name, lambda: self._store.create(name, settings))
        await self._views.get(name)
        return head

    async def describe(self, name: str) -> Head:
        return await asyncio.to_thread(self._store.head, name)

    async def describe_all(self) -> list[Head]:
        return await asyncio.to_thread(self._store.heads)

    async def update(self, name: str, values: Mapping[str, Any], like: Head | None = None) -> Head:
        """A value of None is the default. With `like`, only if the encoder is still that one's."""
        values = await self._resolved(values)
        async with self._turn(name):
            while True:
                try:
                    return await self._try_update(name, values, like)
                except OvertakenError:  # by another server
                    continue

    async def drop(self, name: str) -> int:
        async with self._turn(name):
            return await self._commit(name, lambda: self._store.drop(name))

    async def upsert(self, name: str, entries: Sequence[Entry]) -> int:
        settings = (await self.describe(name)).settings
        batch = await self._prepare(name, entries, settings)
        try:
            async with self._turn(name):
                return await self._commit(name, lambda: self._store.upsert(name, batch, settings))
        except OvertakenError:
            return await self.upsert(name, entries)

    async def delete(self, name: str, ids: Sequence[str]) -> tuple[int, int]:
        async with self._turn(name):
            return await self._commit(name, lambda: self._store.delete(name, ids))

    async def get(self, name: str, ids: Sequence[str]) -> list[Entry]:
        stored = await asyncio.to_thread(self._store.get, name, ids)
        return [stored[entry_id].entry for entry_id in ids if entry_id in stored]

    async def page(self, name: str, after_id: str, size: int) -> list[Entry]:
        return await asyncio.to_thread(self._store.page, name, after_id, size)

    async def _try_update(self, name: str, values: Mapping[str, Any], like: Head | None) -> Head:
        old = await self.describe(name)
        if like and like.settings.encoder != old.settings.encoder:
            raise FailedPreconditionError(f"collection {name!r} has another encoder now; try again")
        settings, reread = old.settings.changed(values), []
        if not settings.reads_like(old.settings):
            view = await self._views.get(name, old.revision)
            entries = await asyncio.to_thread(misread_entries, view, settings)
            reread = await self._prepare(name, entries, settings)
        return await self._commit(name, lambda: self._store.update(old, settings, reread))

    async def _resolved(self, values: Mapping[str, Any]) -> dict[str, Any]:
        if name := values.get("pair_model"):
            return {
                **values,
                "pair_model": (await self._models.named(name, "pair", "pair_model")).ref,
            }
        return dict(values)

    async def _prepare(
        self, name: str, entries: Sequence[Entry], settings: CollectionSettings
    ) -> list[PreparedEntry]:
        stored = await asyncio.to_thread(self._store.get, name, [entry.id for entry in entries])
        encoder = await self._models.recorded(settings.encoder)
        return await prepare(
            entries, await asyncio.to_thread(settings.glossary), encoder, stored.values()
        )

    async def _commit(self, name: str, write: Callable[[], T]) -> T:
        """Shielded: a caller who hangs up must not leave a commit that queries can't see."""

        async def commit_and_show() -> T:
            result = await asyncio.to_thread(write)
            await self._views.refresh(name)
            return result

        return await asyncio.shield(commit_and_show())

    def _turn(self, name: str) -> asyncio.Lock:
        return self._turns.setdefault(name, asyncio.Lock())
