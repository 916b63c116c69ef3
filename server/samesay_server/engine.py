"""Wires the parts of a server together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import URL

from samesay_server.cache.results import ResultCache
from samesay_server.collections.catalog import Catalog
from samesay_server.collections.following import follow
from samesay_server.collections.indexes import Indexes
from samesay_server.collections.query_log import QueryLog
from samesay_server.collections.snapshot_folder import SnapshotFolder
from samesay_server.collections.store.database import Database
from samesay_server.collections.store.log import LogStore
from samesay_server.collections.store.staging import Staging
from samesay_server.collections.store.store import Store
from samesay_server.collections.switching import Switcher
from samesay_server.collections.tuner import Tuner
from samesay_server.matcher import Matcher
from samesay_server.models.registry import ModelRegistry
from samesay_server.models.word_sources import WordSources
from samesay_server.scorer import Scorer
from samesay_server.settings import Settings
from samesay_workers import heap
from samesay_workers.pool import Pool
from samesay_workers.remote import Template
from samesay_workers.starting import open_pool

_GIVE_BACK_SECONDS = 2


@dataclass(frozen=True)
class Engine:
    pool: Pool
    models: ModelRegistry
    words: WordSources
    indexes: Indexes
    catalog: Catalog
    matcher: Matcher
    scorer: Scorer
    tuner: Tuner
    switcher: Switcher
    query_log: QueryLog


@asynccontextmanager
async def open_engine(
    settings: Settings, template: Template | None = None
) -> AsyncIterator[Engine]:
    async with AsyncExitStack() as stack:
        half_of_cache = settings.cache_mb * 2**20 // 2  # results have one, and workers the other
        pool = await stack.enter_async_context(
            open_pool(settings.device, settings.workers, half_of_cache, settings.redis, template)
        )
        files = {name: source for name, source in settings.model.items() if Path(source).is_file()}
        graphs = {name: source for name, source in settings.model.items() if name not in files}
        models = ModelRegistry(graphs, settings.data / "models", pool, settings.model_cache)
        url = settings.database or URL.create("sqlite", database=str(settings.data / "samesay.db"))
        database = await asyncio.to_thread(Database, url)
        stack.callback(database.close)
        store = Store(database)
        folder = SnapshotFolder(settings.data / "index", await asyncio.to_thread(store.tokens))
        indexes = Indexes(store, pool, models, folder, is_shared=bool(settings.database))
        stack.push_async_callback(indexes.close)
        stack.callback(asyncio.create_task(indexes.keep_tidy()).cancel)
        stack.callback(asyncio.create_task(_keep_giving_back_memory()).cancel)
        if settings.database:  # a database inside the data folder has no other writer
            stack.callback(asyncio.create_task(follow(store, indexes)).cancel)
        query_log = QueryLog(LogStore(database))
        stack.push_async_callback(query_log.write)
        stack.callback(asyncio.create_task(query_log.keep_writing()).cancel)
        await pool.started()

        words = WordSources(files, models, settings.model_cache, pool, settings.ssf_words)
        await models.load_registered()
        await words.load_registered()

        catalog = Catalog(store, pool, indexes, models)
        tuner = Tuner(pool, catalog, models)
        switcher = Switcher(Staging(database), pool, catalog, indexes, models, tuner)
        stack.callback(switcher.close)
        await switcher.resume()
        yield Engine(
            pool=pool,
            models=models,
            words=words,
            indexes=indexes,
            catalog=catalog,
            matcher=Matcher(pool, models, words, ResultCache(half_of_cache)),
            scorer=Scorer(pool, models, words),
            tuner=tuner,
            switcher=switcher,
            query_log=query_log,
        )


async def _keep_giving_back_memory() -> None:
    """A large write frees tens of megabytes, which the allocator would keep."""
    while True:
        await asyncio.sleep(_GIVE_BACK_SECONDS)
        heap.give_back()
