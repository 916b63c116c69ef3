"""Collections and entries: prepares each write, commits it, and shows it to queries."""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from weakref import WeakValueDictionary

from samesay.checks import check_choice
from samesay.errors import Error, FailedPreconditionError, UnavailableError
from samesay.types import Entry, LabelledQuery
from samesay_methods.glossary import library_versions
from samesay_server.index.view import View
from samesay_server.models.registry import Models
from samesay_server.models.roles import ENCODER_ROLES
from samesay_server.preparing import Proofreader, prepare
from samesay_server.records import CollectionSettings, Head, ModelRef, PreparedEntry, Switch
from samesay_server.store.heads import OvertakenError
from samesay_server.store.store import Store
from samesay_server.views import Views

log = logging.getLogger(__name__)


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
        await self._views.get(name)
        return head

    async def describe(self, name: str) -> Head:
        return await asyncio.to_thread(self._store.head, name)

    async def describe_all(self) -> list[Head]:
        return await asyncio.to_thread(self._store.heads)

    async def view(self, name: str) -> View:
        """With every write that any server has committed."""
        return await self._views.get(name, (await self.describe(name)).revision)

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
        values, proofreader = await self._resolved(values), Proofreader()
        async with self.turn(name):
            while True:
                try:
                    return await self._try_update(name, values, like, queries, proofreader)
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

    async def upsert(self, name: str, entries: Sequence[Entry]) -> int:
        head = await self.describe(name)
        batch = await self._prepare(name, entries, head.settings)

        def write() -> int:
            settings = head.settings
            if settings.libraries not in ("", library_versions()):
                # Versions are mixed from here on, so the next server to start checks the entries.
                settings = self._store.update(head, settings.changed({"libraries": None})).settings
            return self._store.upsert(name, batch, settings)

        try:
            async with self.turn(name):
                return await self.commit(name, write)
        except OvertakenError:
            return await self.upsert(name, entries)

    async def delete(self, name: str, ids: Sequence[str]) -> tuple[int, int]:
        async with self.turn(name):
            return await self.commit(name, lambda: self._store.delete(name, ids))

    async def get(self, name: str, ids: Sequence[str]) -> list[Entry]:
        stored = await asyncio.to_thread(self._store.get, name, ids)
        return [stored[entry_id] for entry_id in ids if entry_id in stored]

    async def page(self, name: str, after_id: str, size: int) -> tuple[list[Entry], bool]:
        return await asyncio.to_thread(self._store.page, name, after_id, size)

    async def keep_queries(self, name: str, queries: Sequence[LabelledQuery]) -> None:
        await asyncio.to_thread(self._store.keep_queries, name, queries)

    async def kept_queries(self, name: str) -> list[LabelledQuery]:
        return await asyncio.to_thread(self._store.kept_queries, name)

    async def _try_update(
        self,
        name: str,
        values: Mapping[str, Any],
        like: Head | None,
        queries: Sequence[LabelledQuery] | None,
        proofreader: Proofreader,
    ) -> Head:
        old = await self.describe(name)
        if like and _models_of(like.settings) != _models_of(old.settings):
            raise FailedPreconditionError(f"collection {name!r} has other models now; try again")
        if like and like.settings.tuning != old.settings.tuning:
            raise FailedPreconditionError(f"collection {name!r} has another tuning now; try again")
        settings, reread = old.settings.changed(await self._as_switch(values, old.settings)), []
        if not settings.reads_like(old.settings):
            settings = settings.changed({"libraries": library_versions()})
            view = await self._views.get(name, old.revision)
            entries = await asyncio.to_thread(
                lambda: proofreader.misread_entries(view, settings.glossary())
            )
            reread = await self._prepare(name, entries, settings) if entries else []

        def write() -> Head:
            head = self._store.update(old, settings, reread)
            if queries is not None:
                self._store.keep_queries(name, queries)
            return head

        return await self.commit(name, write)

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
        self, name: str, entries: Sequence[Entry], settings: CollectionSettings
    ) -> list[PreparedEntry]:
        ids = [entry.id for entry in entries]
        glossary, stored = await asyncio.to_thread(
            lambda: (settings.glossary(), self._store.vectors(name, ids))
        )
        encoder = await self._models.recorded(settings.encoder)
        return await prepare(entries, glossary, encoder, stored)

    async def commit[T](self, name: str, write: Callable[[], T]) -> T:
        """Shielded: a caller who hangs up must not leave a commit that queries can't see."""

        async def commit_and_show() -> T:
            result = await asyncio.to_thread(write)
            try:
                await self._views.refresh(name)
            except UnavailableError as error:  # the write stands, and a later read catches up
                log.warning("A write was committed, and then %s", error)
            return result

        return await asyncio.shield(commit_and_show())

    def turn(self, name: str) -> asyncio.Lock:
        """Held while this server commits to a collection."""
        return self._turns.setdefault(name, asyncio.Lock())


def _models_of(holder: CollectionSettings | Switch) -> dict[str, Any]:
    return {"encoder": holder.encoder, "pair_model": holder.pair_model}
