"""The encoder alone, in full batches on every core: what no server of it can pass."""

import asyncio
import itertools
import tempfile
import time

from samesay_server.engine import open_engine
from samesay_server.settings import Settings
from samesay_workers.resources import model_files
from samesay_workers.tasks import RunGraph

_TOKENS_A_BATCH = 256


def texts_per_second(source, texts):
    """Tokenizing is left out."""

    async def run(data):
        async with open_engine(Settings(data=data, device="cpu", model={"m": source})) as engine:
            graph = (await engine.models.named("m", None, "model")).graph
            items, _ = model_files(graph.folder).reader.read([(text.lower(),) for text in texts])
            items.sort(key=lambda item: item.size)
            ends = itertools.accumulate(item.shape[1] for item in items)
            groups = itertools.groupby(items, lambda _: next(ends) // _TOKENS_A_BATCH)
            batches = [list(group) for _, group in groups]
            costs = [2 * _TOKENS_A_BATCH] * len(batches)
            await engine.pool.run(RunGraph(graph), batches[:10], costs[:10])
            start = time.perf_counter()
            await engine.pool.run(RunGraph(graph), batches, costs)
            return len(items) / (time.perf_counter() - start)

    with tempfile.TemporaryDirectory() as data:
        return asyncio.run(run(data))
