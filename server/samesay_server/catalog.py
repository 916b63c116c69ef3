"""Collections and entries: prepares each write, commits it, and shows it to queries."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from samesay.checks import quote
from samesay.errors import InvalidArgumentError
from samesay.types import Entry
from samesay_server.analysis import normalised, segmented
from samesay_server.models.registry import Models
from samesay_server.records import CollectionSettings, Head, ModelRef, PreparedEntry
from samesay_server.store.store import SettingsChangedError, Store
from samesay_server.views import Views

T = TypeVar("T")

_ENCODER_ROLES = {"multilingual": "embedding", "en": "embedding-en"}


class Catalog:
    def __init__(self, store: Store, views: Views, models: Models) -> None:
        self._store = store
        self._views = views
        self._models = models

    async def create(self, name: str, language: str, encoder: str, pair_model: str) -> Head:
        language = language or "multilingual"
        if language not in _ENCODER_ROLES:
            raise InvalidArgumentError(
                f"language is {quote(language)}; use en, or multilingual, which covers Chinese"
            )
        model = await self._models.named(encoder or _ENCODER_ROLES[language], "encoder", "encoder")
        settings = CollectionSettings(
            language=language, encoder=model.ref, pair_model=await self._pair_model(pair_model)
        )
        head = await self._commit(name, lambda: self._store.create(name, settings))
        await self._views.get(name)
        return head

    async def describe(self, name: str) -> Head:
        return await asyncio.to_thread(self._store.head, name)

    async def describe_all(self) -> list[Head]:
        return await asyncio.to_thread(self._store.heads)

    async def update(self, name: str, changes: Mapping[str, Any]) -> Head:
        values = dict(changes)
        if "pair_model" in values:
            values["pair_model"] = await self._pair_model(values["pair_model"])
        return await self._commit(
            name, lambda: self._store.update(name, lambda old: old.model_copy(update=values))
        )

    async def drop(self, name: str) -> int:
        return await self._commit(name, lambda: self._store.drop(name))

    async def upsert(self, name: str, entries: Sequence[Entry]) -> int:
        head, stored = await asyncio.to_thread(self._store.get, name, [e.id for e in entries])
        batch = await self._prepare(entries, head.settings, stored)
        try:
            return await self._commit(name, lambda: self._store.upsert(name, batch, head.settings))
        except SettingsChangedError:
            return await self.upsert(name, entries)

    async def delete(self, name: str, ids: Sequence[str]) -> tuple[int, int]:
        return await self._commit(name, lambda: self._store.delete(name, ids))

    async def get(self, name: str, ids: Sequence[str]) -> list[Entry]:
        _, stored = await asyncio.to_thread(self._store.get, name, ids)
        return [stored[entry_id].entry for entry_id in ids if entry_id in stored]

    async def page(self, name: str, after_id: str, size: int) -> list[Entry]:
        return await asyncio.to_thread(self._store.page, name, after_id, size)

    async def _pair_model(self, name: str) -> ModelRef | None:
        return (await self._models.named(name, "pair", "pair_model")).ref if name else None

    async def _prepare(
        self,
        entries: Sequence[Entry],
        settings: CollectionSettings,
        stored: Mapping[str, PreparedEntry],
    ) -> list[PreparedEntry]:
        """Segments and embeds. A phrasing that an entry already has keeps its vector."""
        encoder = await self._models.recorded(settings.encoder)
        texts = await normalised([text for e in entries for text in (e.text, *e.variants)])
        vectors = {
            phrasing.text: vector
            for old in stored.values()
            for phrasing, vector in zip(old.phrasings, old.vectors, strict=True)
        }
        new = [text for text in texts if text not in vectors]
        phrasings, embedded = await asyncio.gather(segmented(texts), encoder.embed(new, "document"))

        def assemble() -> list[PreparedEntry]:
            vectors.update(zip(new, embedded.values.astype(np.float16), strict=True))
            remaining, batch = iter(phrasings), []
            for entry in entries:
                own = list(islice(remaining, 1 + len(entry.variants)))
                batch.append(PreparedEntry(entry, own, np.array([vectors[p.text] for p in own])))
            return batch

        return await asyncio.to_thread(assemble)

    async def _commit(self, name: str, write: Callable[[], T]) -> T:
        """Shielded: a caller who hangs up must not leave a commit that queries can't see."""

        async def commit_and_show() -> T:
            result = await asyncio.to_thread(write)
            await self._views.refresh(name)
            return result

        return await asyncio.shield(commit_and_show())
