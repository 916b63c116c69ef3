"""Keeps worker processes alive and hands them batches."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import distributions
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from samesay_models.errors import DeviceError
from samesay_models.tokens import Tokens
from samesay_workers.batching import Batch, BatchQueue, Job
from samesay_workers.errors import NoWorkerError
from samesay_workers.protocol import Graph
from samesay_workers.worker import Worker, WorkerDiedError

log = logging.getLogger(__name__)

Device = Literal["auto", "cpu", "cuda"]

_CPU_TOKEN_BUDGET = 256  # larger batches are no cheaper a token, and hold queries up for longer
_GPU_TOKEN_BUDGET = 16_384
_MOST_DEFAULT_WORKERS = 16  # more than one front process can keep busy
_BRIEF_SECONDS = 0.02
_HUNG_SECONDS = 10
_START_SECONDS = 30  # for a process, or for its first batch of a model
_WATCH_SECONDS = 1
_FAILURES_TO_GIVE_UP = 5
_MEMORY = 0.95


class Pool:
    def __init__(self, devices: Sequence[str]) -> None:
        self.on_gpu = devices[0] != "cpu"
        self.size = len(devices)
        self.restarts = 0
        self.on_batch: Callable[[int], object] = lambda size: None
        self._queue = BatchQueue(_GPU_TOKEN_BUDGET if self.on_gpu else _CPU_TOKEN_BUDGET)
        self._idle: list[Worker] = []
        self._running: dict[Worker, Batch] = {}
        self._costs: dict[Graph, _Cost] = defaultdict(_Cost)
        self._changed = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._started = asyncio.get_running_loop().create_future()
        self._tasks = [asyncio.create_task(self._keep(device)) for device in devices]
        self._tasks.append(asyncio.create_task(self._watch()))

    @property
    def alive(self) -> int:
        return len(self._idle) + len(self._running)

    async def started(self) -> None:
        """Waits for the first worker. Raises WorkerError if it could not start."""
        await asyncio.shield(self._started)

    async def changed(self) -> None:
        """Waits until a worker has come or gone since the last such wait."""
        await self._changed.wait()
        self._changed.clear()

    def backlog_seconds(self) -> list[float]:
        """How long the workers need for what waits: in the quick line, and in the bulk line."""
        return [
            sum(tokens * self._costs[graph].of_a_token for graph, tokens in list(line.items()))
            / self.size
            for line in self._queue.waiting_tokens
        ]

    async def run(
        self, graph: Graph, items: Sequence[Tokens], is_bulk: bool = False
    ) -> NDArray[np.float32]:
        """The graph's output for each of one or more items. If cancelled, what waits is dropped."""
        self._queue.put(job := Job(graph, items, is_bulk))
        self._dispatch()
        try:
            return await job.done
        finally:
            self._queue.forget(job)

    async def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _dispatch(self) -> None:
        while self._idle:
            if self._is_better_to_wait():
                self._look_again_soon()  # in case that batch is not brief after all
                return
            if not (batch := self._queue.take(len(self._idle))):
                return
            worker = self._idle.pop()  # the last one used has the warmest CPU caches
            self._running[worker] = batch
            worker.send(batch.graph, batch.items)
            self.on_batch(len(batch.members))

    def _look_again_soon(self) -> None:
        def look() -> None:
            self._timer = None
            self._dispatch()

        self._timer = self._timer or asyncio.get_running_loop().call_later(_BRIEF_SECONDS, look)

    def _is_better_to_wait(self) -> bool:
        """The last free core is of more use to the front process than to a tiny batch."""
        return (
            len(self._idle) == 1
            and any(
                b.is_brief and w.busy_seconds < _BRIEF_SECONDS for w, b in self._running.items()
            )
            and self._queue.has_little()
        )

    async def _watch(self) -> None:
        """A hung worker is killed, and then replaced like any other that dies."""
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            for worker, batch in self._running.items():
                patience = _HUNG_SECONDS if worker.has_run(batch.graph) else _START_SECONDS
                if worker.busy_seconds > patience * (1 + batch.deaths):
                    log.warning("A worker has not answered for %d s", worker.busy_seconds)
                    worker.kill()

    async def _keep(self, device: str) -> None:
        failures = 0
        while True:
            try:
                await self._run_one_worker(device)
                failures = 0
            except (OSError, WorkerDiedError) as error:
                failures += 1
                problem = NoWorkerError(f"a worker could not start: {error!r}")
                if not self._started.done():
                    self._started.set_exception(problem)
                if failures >= _FAILURES_TO_GIVE_UP and not self.alive:
                    self._queue.fail_all(problem)
                log.warning("A worker could not start; trying again")
                await asyncio.sleep(min(failures - 1, 1))
            self.restarts += 1

    async def _run_one_worker(self, device: str) -> None:
        worker = await Worker.spawn(device)
        try:
            await asyncio.wait_for(worker.receive(), _START_SECONDS)
            if not self._started.done():
                self._started.set_result(None)
            self._changed.set()
            await self._feed(worker)
        finally:
            status = worker.stop()
            self._changed.set()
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
            batch = self._running.pop(worker)
            if worker.has_run(batch.graph):  # or else most of the time went on loading it
                self._costs[batch.graph].add(worker.busy_seconds, batch.tokens)
            worker.mark_run(batch.graph)
            batch.finish(reply)
        if worker in self._running:
            self._queue.retry(self._running.pop(worker))
            self._dispatch()
        else:
            self._idle.remove(worker)


class _Cost:
    """A moving average of the seconds that one model's tokens take."""

    def __init__(self) -> None:
        self._seconds = self._tokens = self.of_a_token = 0.0

    def add(self, seconds: float, tokens: float) -> None:
        self._seconds = _MEMORY * self._seconds + seconds
        self._tokens = _MEMORY * self._tokens + tokens
        self.of_a_token = self._seconds / self._tokens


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
