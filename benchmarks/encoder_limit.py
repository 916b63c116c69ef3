"""The encoder alone, in full batches on every core: what no server of it can pass."""

import asyncio
import time

from samesay_server.models.loading import load_model
from samesay_server.settings import Settings
from samesay_workers.pool import open_pool


def texts_per_second(source, texts):
    """Tokenizing is left out."""

    async def run():
        async with open_pool("cpu") as pool:
            model = await load_model("encoder", source, pool, Settings().model_cache)
            items, _ = model.tokens.read([(text.lower(),) for text in texts])
            await pool.run(model.graph, items[:200])
            start = time.perf_counter()
            await pool.run(model.graph, items)
            return len(items) / (time.perf_counter() - start)

    return asyncio.run(run())
