"""Keeps worker processes alive and hands them batches."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import distributions
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from samesay_workers.batching import Batch, BatchQueue, Job
from samesay_workers.errors import DeviceError, WorkerError
from samesay_workers.protocol import Graph
from samesay_workers.tokens import Tokens
from samesay_workers.worker import Worker, WorkerDiedError

log = logging.getLogger(__name__)

Device = Literal["auto", "cpu", "cuda"]

_CPU_TOKEN_BUDGET = 256  # larger batches are no cheaper a token, and hold queries up for longer
_GPU_TOKEN_BUDGET = 16_384
_MOST_DEFAULT_WORKERS = 16  # more than one front process can keep busy
_RESPAWN_PAUSE_SECONDS = 1.0


class Pool:
    def __init__(self, devices: Sequence[str]) -> None:
        self.on_gpu = devices[0] != "cpu"
        self.size = len(devices)
        self._queue = BatchQueue(_GPU_TOKEN_BUDGET if self.on_gpu else _CPU_TOKEN_BUDGET)
        self._idle: list[Worker] = []
        self._running: dict[Worker, Batch] = {}
        self._started = asyncio.get_running_loop().create_future()
        self._keepers = [asyncio.create_task(self._keep(device)) for device in devices]

    async def started(self) -> None:
        """Waits for the first worker. Raises WorkerError if it could not start."""
        await asyncio.shield(self._started)

    async def run(self, graph: Graph, items: Sequence[Tokens]) -> NDArray[np.float32]:
        """The graph's output for each of one or more items. If cancelled, what waits is dropped."""
        job = Job(graph, items)
        self._queue.put(job)
        self._dispatch()
        return await job.done

    async def close(self) -> None:
        for keeper in self._keepers:
            keeper.cancel()
        await asyncio.gather(*self._keepers, return_exceptions=True)

    def _dispatch(self) -> None:
        while self._idle and (batch := self._queue.take(len(self._idle))):
            worker = self._idle.pop()  # the last one used has the warmest CPU caches
            self._running[worker] = batch
            worker.send((batch.graph, batch.items))

    async def _keep(self, device: str) -> None:
        while True:
            try:
                await self._run_one_worker(device)
            except (OSError, WorkerDiedError) as error:
                if not self._started.done():
                    self._started.set_exception(WorkerError(f"a worker could not start: {error!r}"))
                log.warning("A worker could not start; trying again")
                await asyncio.sleep(_RESPAWN_PAUSE_SECONDS)

    async def _run_one_worker(self, device: str) -> None:
        worker = await Worker.spawn(device)
        try:
            await worker.receive()
            if not self._started.done():
                self._started.set_result(None)
            await self._feed(worker)
        finally:
            status = worker.stop()
        log.warning("A worker ended with status %d; starting another", status)

    async def _feed(self, worker: Worker) -> None:
        """Returns when the worker has died, with its work back in the queue."""
        while True:
            self._idle.append(worker)
            self._dispatch()
            try:
                reply = await worker.receive()
            except WorkerDiedError:
                break
            self._running.pop(worker).finish(reply)
        if worker in self._running:
            self._queue.retry(self._running.pop(worker))
            self._dispatch()
        else:
            self._idle.remove(worker)


@asynccontextmanager
async def open_pool(device: Device = "auto", size: int | None = None) -> AsyncIterator[Pool]:
    """A pool with one worker a GPU or one a core, unless `size` says otherwise."""
    gpus = await _usable_gpus(device)
    if gpus:
        pool = Pool([str(number % gpus) for number in range(size or gpus)])
    else:
        pool = Pool(["cpu"] * (size or _default_cpu_workers()))
    try:
        yield pool
    finally:
        await pool.close()


async def _usable_gpus(device: Device) -> int:
    if device == "cpu" or (device == "auto" and not any(distributions(name="onnxruntime-gpu"))):
        return 0
    probe = await Worker.spawn("probe")
    try:
        reply = await probe.receive()
    except WorkerDiedError:
        reply = "ONNX Runtime crashed while loading it"
    finally:
        probe.stop()
    if isinstance(reply, int):
        return reply
    if device == "cuda":
        raise DeviceError(f"device is cuda, but CUDA can't be used: {reply}")
    log.warning("Using the CPU, since CUDA can't be used: %s", reply)
    return 0


def _default_cpu_workers() -> int:
    import joblib  # slow to import, but unlike os.cpu_count it knows a container's CPU quota

    return min(int(joblib.cpu_count()), _MOST_DEFAULT_WORKERS)
