"""Wires the parts of a server together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import URL

from samesay_methods.word_lists import load_word_lists
from samesay_server.cache.cache import LIFETIME_SECONDS, Cache
from samesay_server.cache.shared import SharedCache
from samesay_server.catalog import Catalog
from samesay_server.matching.matcher import Matcher
from samesay_server.models.registry import Models
from samesay_server.settings import Settings
from samesay_server.similarity.scorer import Scorer
from samesay_server.store.database import Database
from samesay_server.store.staging import Staging
from samesay_server.store.store import Store
from samesay_server.switching import Switcher
from samesay_server.telemetry import BATCH_SIZE
from samesay_server.tuning.tuner import Tuner
from samesay_server.views import Views
from samesay_server.words.sources import WordSources
from samesay_workers.pool import Pool, open_pool


@dataclass(frozen=True)
class Engine:
    pool: Pool
    models: Models
    words: WordSources
    cache: Cache
    views: Views
    catalog: Catalog
    matcher: Matcher
    scorer: Scorer
    tuner: Tuner
    switcher: Switcher


@asynccontextmanager
async def open_engine(settings: Settings) -> AsyncIterator[Engine]:
    async with AsyncExitStack() as stack:
        shared = SharedCache(settings.redis, LIFETIME_SECONDS) if settings.redis else None
        if shared:
            stack.push_async_callback(shared.close)
        cache = Cache(settings.cache_mb * 2**20, shared)
        pool = await stack.enter_async_context(open_pool(settings.device, settings.workers))
        pool.on_batch = BATCH_SIZE.observe
        url = settings.database or URL.create("sqlite", database=str(settings.data / "samesay.db"))
        database = await asyncio.to_thread(Database, url)
        stack.callback(database.close)
        store = Store(database)
        views = Views(store, is_shared=bool(settings.database))
        if settings.database:  # a database inside the data folder has no other writer
            stack.callback(asyncio.create_task(views.follow()).cancel)
        await asyncio.to_thread(load_word_lists)  # while the workers start
        await pool.started()
        files = {name: source for name, source in settings.model.items() if Path(source).is_file()}
        graphs = {name: source for name, source in settings.model.items() if name not in files}
        models = Models(graphs, settings.data / "models", pool, settings.model_cache)
        words = WordSources(files, models, settings.model_cache, pool.size)
        await models.load_registered()
        await words.load_registered()
        catalog = Catalog(store, views, models)
        tuner = Tuner(catalog, models)
        switcher = Switcher(Staging(database), catalog, views, models, tuner)
        stack.callback(switcher.close)
        await switcher.resume()
        yield Engine(
            pool=pool,
            models=models,
            words=words,
            cache=cache,
            views=views,
            catalog=catalog,
            matcher=Matcher(models, words, cache),
            scorer=Scorer(models, words, cache),
            tuner=tuner,
            switcher=switcher,
        )
