"""Keeps worker processes alive, hands them batches, and answers what they ask in mid-batch."""

import asyncio
import logging
import pickle
import time
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from samesay_models.bundle import Graph
from samesay_search.tally import Tally
from samesay_workers.batching import DEATHS_TO_FAIL, Batch, BatchQueue, Job, too_many_deaths
from samesay_workers.errors import NoWorkerError, WorkerDiedError
from samesay_workers.protocol import (
    AskForHelp,
    Done,
    FetchReference,
    FetchRevision,
    Work,
    WorkerSettings,
)
from samesay_workers.remote import Remote, Template
from samesay_workers.revisions import Revision

log = logging.getLogger(__name__)

_HUNG_SECONDS = 10
_WATCH_SECONDS = 1
_FAILURES_TO_GIVE_UP = 5
_LONG_JOB_COST = 8_192
_DECAY = 0.95


@dataclass(eq=False, slots=True)
class _Worker:
    remote: Remote
    generation: int  # how many things the template had preloaded when it was forked
    batch: Batch | None = None
    sent_at: float = 0
    tally: bytes = b""


class Pool:
    def __init__(self, template: Template, settings: Sequence[WorkerSettings], budget: int) -> None:
        """It keeps a worker for each of the settings. `budget` is the most that a batch costs."""
        self.size = len(settings)
        self.on_gpu = bool(settings[0].device_socket)
        self.restarts = 0
        self.on_hang: list[Callable[[], object]] = []
        self.references: dict[Graph, object] = {}  # what `FetchReference` gives
        self._revisions = WeakValueDictionary[int, Revision]()  # by serial
        self._template, self._budget = template, budget
        self._background = settings[0]._replace(is_background=True)
        self._queue = BatchQueue(budget)
        self._workers: set[_Worker] = set()
        self._idle: list[_Worker] = []
        self._generation = 0
        self._past_counts = Tally()  # of workers that have ended
        self._seconds, self._cost = 0.01, 200.0  # of recent batches
        self._changed = asyncio.Event()
        self._started = asyncio.get_running_loop().create_future()
        self._tasks = {asyncio.create_task(self._keep(own)) for own in settings}
        self._tasks.add(asyncio.create_task(self._watch()))

    @property
    def alive(self) -> int:
        return len(self._workers)

    async def started(self) -> None:
        """Waits for the first worker. Raises WorkerError if it could not start."""
        await asyncio.shield(self._started)

    async def changed(self) -> None:
        """Waits until a worker has come or died since the last such wait."""
        await self._changed.wait()
        self._changed.clear()

    def backlog_seconds(self) -> tuple[float, float]:
        """How long the workers need for what waits: in the quick line, and in the bulk line."""
        (quick, bulk), rate = self._queue.waiting_cost, self._seconds / self._cost / self.size
        return quick * rate, bulk * rate

    def tally(self) -> Tally:
        """What all workers have counted."""
        total = Tally(dict(self._past_counts))
        for worker in list(self._workers):
            total.update(pickle.loads(worker.tally) if worker.tally else {})
        return total

    def publish(self, revision: Revision) -> Revision:
        """Lets jobs name a revision, for as long as anything holds it."""
        self._revisions[revision.serial] = revision
        return revision

    async def preload(self, item: object) -> None:
        """Has the template load something large, and forks the workers anew to share it."""
        if await self._template.preload(item):
            self._generation += 1
            while self._idle:
                self._idle.pop().remote.kill()

    async def run(
        self,
        task: Any,
        items: Sequence[Any],
        costs: Sequence[int],
        check: Callable[[Any], Exception | None] | None = None,
    ) -> list[Any]:
        """The task's output for each item. If the caller is cancelled, what waits is dropped."""
        if not items:
            return []
        job = Job(task, items, costs, check)
        if job.cost_left > _LONG_JOB_COST and max(costs) > 2 * self._budget:
            return await self.run_in_background(task, items)  # no batch of it would be brief
        self._queue.put(job)
        self._dispatch()
        try:
            return await job.done
        finally:
            self._queue.forget(job)
            del job  # an error's traceback would make a cycle with this frame

    async def call(self, task: Any, cost: float = _LONG_JOB_COST) -> Any:
        """The output of a task that has no items."""
        if cost > self._budget:
            return (await self.run_in_background(task, [None]))[0]
        return (await self.run(task, [None], [round(cost)]))[0]

    async def run_in_background(
        self, task: Any, items: Sequence[Any], rows: AsyncIterator[Any] | None = None
    ) -> list[Any]:
        """On a worker of its own, at low priority, which ends with the job or with its caller.

        `rows` are fed to it as it asks. They can't be read again, so its death is then an error.
        """
        for _ in range(DEATHS_TO_FAIL):
            try:
                outputs = await self._run_on_new_worker(Work(task, items, self.size - 1), rows)
            except WorkerDiedError:
                if rows:
                    raise
                continue
            for output in outputs:
                if isinstance(output, Exception):
                    raise output
            return outputs
        raise too_many_deaths()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _run_on_new_worker(self, work: Work, rows: AsyncIterator[Any] | None) -> list[Any]:
        remote = await self._template.fork(self._background)
        try:
            remote.send(work)
            while type(message := await remote.receive()) is not Done:
                if isinstance(message, FetchRevision | FetchReference):
                    remote.send(self._fetched(message))
                elif type(message) is AskForHelp:
                    remote.send(await self._help(message, not self._queue.has_recent_queries))
                else:
                    remote.send(rows and await anext(rows, None))
        finally:
            remote.kill()
        self._past_counts.update(pickle.loads(message.tally))
        return message.outputs

    def _dispatch(self) -> None:
        while self._idle and (batch := self._queue.take(len(self._idle))):
            is_lone = not any(self._queue.waiting_cost) and not batch.members[0][0].is_bulk
            self._send(batch, len(self._idle) - 1 if is_lone else 0)

    def _send(self, batch: Batch, spare_workers: int) -> None:
        worker = self._idle.pop()  # the last one used has the warmest CPU caches
        worker.batch, worker.sent_at = batch, time.monotonic()
        worker.remote.send(Work(batch.task, batch.items, spare_workers))

    def _on_message(self, worker: _Worker, message: Any) -> None:
        if isinstance(message, FetchRevision | FetchReference):
            worker.remote.send(self._fetched(message))
        elif type(message) is AskForHelp:
            self._tasks.add(helping := asyncio.create_task(self._send_help(worker, message)))
            helping.add_done_callback(self._tasks.discard)
        elif batch := worker.batch:
            worker.batch, worker.tally = None, message.tally
            self._record(time.monotonic() - worker.sent_at, batch.cost)
            self._make_idle(worker)
            batch.finish(message.outputs)

    def _make_idle(self, worker: _Worker) -> None:
        if worker.generation < self._generation:
            worker.remote.kill()
        else:
            self._idle.append(worker)
            self._dispatch()

    def _record(self, seconds: float, cost: float) -> None:
        # A batch that took far longer than usual was loading a model or an index.
        self._seconds = _DECAY * self._seconds + min(seconds, 4 * cost * self._seconds / self._cost)
        self._cost = _DECAY * self._cost + cost

    def _fetched(self, asked: FetchRevision | FetchReference) -> object:
        if isinstance(asked, FetchReference):
            return self.references[asked.encoder]
        revision = self._revisions.get(asked.serial)
        return revision and revision.after(asked.snapshot_id, asked.segment_count)

    async def _send_help(self, worker: _Worker, asked: AskForHelp) -> None:
        worker.remote.send(await self._help(asked, True))

    async def _help(self, asked: AskForHelp, may_help: bool) -> list[Any]:
        """Only workers that are idle now help, so none ever waits for a worker that waits."""
        jobs = []
        for part in asked.parts[: len(self._idle) * may_help]:
            jobs.append(job := Job(asked.task, [part], [0]))
            self._send(Batch(asked.task, [(job, job.waiting.pop())], is_help=True), 0)
        outputs = await asyncio.gather(*(job.done for job in jobs), return_exceptions=True)
        given = [own[0] if isinstance(own, list) else None for own in outputs]
        return given + [None] * (len(asked.parts) - len(given))

    async def _watch(self) -> None:
        """A hung worker is killed, and then replaced like any other that dies."""
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            for worker in self._workers:
                seconds = time.monotonic() - worker.sent_at
                if worker.batch and seconds > _HUNG_SECONDS * (1 + worker.batch.deaths):
                    log.warning("A worker has not answered for %d s", seconds)
                    worker.remote.kill()
                    for callback in self.on_hang:
                        callback()

    async def _keep(self, settings: WorkerSettings) -> None:
        failures = 0
        while True:
            try:
                generation = self._generation
                worker = _Worker(await self._template.fork(settings), generation)
            except (OSError, WorkerDiedError) as error:
                failures += 1
                problem = NoWorkerError(f"a worker could not start: {error}")
                if not self._started.done():
                    self._started.set_exception(problem)
                if failures >= _FAILURES_TO_GIVE_UP and not self.alive:
                    self._queue.fail_all(problem)
                log.warning("A worker could not start; trying again")
                await asyncio.sleep(min(failures - 1, 1))
            else:
                failures = 0
                await self._use(worker)

    async def _use(self, worker: _Worker) -> None:
        """Returns when the worker has ended, with its work back in the queue."""
        if not self._started.done():
            self._started.set_result(None)
        worker.remote.on_message = lambda message: self._on_message(worker, message)
        self._workers.add(worker)
        self._changed.set()
        self._make_idle(worker)
        try:
            await worker.remote.ended.wait()
        finally:
            worker.remote.kill()
        self._workers.remove(worker)
        self._past_counts.update(pickle.loads(worker.tally) if worker.tally else {})
        if worker in self._idle:
            self._idle.remove(worker)
        elif not worker.batch:  # it was retired
            return
        log.warning("A worker has died; starting another")
        self.restarts += 1
        self._changed.set()
        if worker.batch and worker.batch.is_help:
            worker.batch.finish([None])
        elif worker.batch:
            self._queue.retry(worker.batch)
            self._dispatch()
