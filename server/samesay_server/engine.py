"""Wires the parts of a server together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from sqlalchemy import URL

from samesay_methods.word_lists import chinese_non_nouns
from samesay_server.catalog import Catalog
from samesay_server.matching.matcher import Matcher
from samesay_server.models.registry import Models
from samesay_server.settings import Settings
from samesay_server.similarity.scorer import Scorer
from samesay_server.store.database import Database
from samesay_server.store.store import Store
from samesay_server.tuning.tuner import Tuner
from samesay_server.views import Views
from samesay_workers.pool import open_pool


@dataclass(frozen=True)
class Engine:
    models: Models
    views: Views
    catalog: Catalog
    matcher: Matcher
    scorer: Scorer
    tuner: Tuner


@asynccontextmanager
async def open_engine(settings: Settings) -> AsyncIterator[Engine]:
    async with AsyncExitStack() as stack:
        pool = await stack.enter_async_context(open_pool(settings.device, settings.workers))
        url = settings.database or URL.create("sqlite", database=str(settings.data / "samesay.db"))
        database = await asyncio.to_thread(Database, url)
        stack.callback(database.close)
        store = Store(database)
        views = Views(store)
        if settings.database:  # a database inside the data folder has no other writer
            stack.callback(asyncio.create_task(views.follow()).cancel)
        await asyncio.to_thread(chinese_non_nouns)  # and with it the segmenter, while workers start
        await pool.started()
        models = Models(settings.model, pool, settings.cache)
        await models.load_registered()
        catalog = Catalog(store, views, models)
        tuner = Tuner(catalog, models)
        yield Engine(models, views, catalog, Matcher(models), Scorer(models), tuner)
