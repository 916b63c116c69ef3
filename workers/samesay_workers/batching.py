"""Decides which waiting items a free worker takes next.

An item's cost is an estimate of its time, in units of one token through an encoder.
"""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from samesay_workers.errors import WorkerError

_BULK_COST = 1_024  # a costlier job waits behind the cheaper ones
_BULK_TURN = 8  # but takes one batch in this many, so that it never starves
_BULK_SHARE_AMONG_QUERIES = 0.2  # of the budget, since a query may come and wait for the batch
_QUERIES_LINGER_SECONDS = 0.3
_LEAST_TO_SPREAD = 64  # each batch also pays to read the model's weights
_DEATHS_TO_ISOLATE = 2
DEATHS_TO_FAIL = 5


class Job:
    """One caller's items. They may be split over batches, and share them with other callers'."""

    __slots__ = (
        *("_outputs", "check", "cost_left", "costs", "deaths"),
        *("done", "is_bulk", "items", "task", "waiting"),
    )

    def __init__(
        self,
        task: Any,
        items: Sequence[Any],
        costs: Sequence[int],
        check: Callable[[Any], Exception | None] | None = None,
    ) -> None:
        """`check` sees each output as it comes, and may give an error that ends the job."""
        self.task, self.items, self.costs, self.check = task, items, costs, check
        self.cost_left = sum(costs)
        self.is_bulk = self.cost_left > _BULK_COST
        # The shortest are taken first, from the end, so that a batch's texts need little padding.
        self.waiting = sorted(range(len(items)), key=costs.__getitem__)[::-1]
        self.deaths: Counter[int] | None = None
        self.done: asyncio.Future[list[Any]] = asyncio.get_running_loop().create_future()
        self._outputs: dict[int, Any] = {}

    def deliver(self, index: int, output: Any) -> None:
        if self.done.done():
            return
        error = output if isinstance(output, Exception) else self.check and self.check(output)
        if error:
            self.done.set_exception(error)
            return
        self._outputs[index] = output
        if len(self._outputs) == len(self.items):
            self.done.set_result([self._outputs[n] for n in range(len(self.items))])

    def deaths_of(self, index: int) -> int:
        return self.deaths[index] if self.deaths else 0


@dataclass(slots=True)
class Batch:
    task: Any
    members: list[tuple[Job, int]]
    cost: int = 0
    is_help: bool = False  # to another worker, which runs the item itself if this one dies

    @property
    def items(self) -> list[Any]:
        return [job.items[index] for job, index in self.members]

    @property
    def deaths(self) -> int:
        return max(job.deaths_of(index) for job, index in self.members)

    def finish(self, outputs: Sequence[Any]) -> None:
        for (job, index), output in zip(self.members, outputs, strict=True):
            job.deliver(index, output)


class BatchQueue:
    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._quick: deque[Job] = deque()
        self._bulk: deque[Job] = deque()
        self._turn = 0
        self._last_query = -_QUERIES_LINGER_SECONDS
        self.waiting_cost = [0, 0]  # in the quick line, and in the bulk line

    @property
    def has_recent_queries(self) -> bool:
        return time.monotonic() - self._last_query < _QUERIES_LINGER_SECONDS

    def put(self, job: Job) -> None:
        self._line(job).append(job)
        self.waiting_cost[job.is_bulk] += job.cost_left
        if not job.is_bulk:
            self._last_query = time.monotonic()

    def forget(self, job: Job) -> None:
        """For a job that has ended, however it did."""
        if job.waiting:
            self._count(job, -job.cost_left)
            job.waiting.clear()

    def take(self, idle_workers: int) -> Batch | None:
        """What waits for one task, up to the budget, leaving other idle workers a share."""
        quick, bulk = self._quick, self._bulk
        for line in (quick, bulk):
            while line and (not line[0].waiting or line[0].done.done()):
                line.popleft()
        if not quick and not bulk:
            return None
        self._turn += 1
        is_bulk = bool(bulk) and (not quick or self._turn % _BULK_TURN == 0)
        budget = min(self._budget, max(self.waiting_cost[is_bulk] / idle_workers, _LEAST_TO_SPREAD))
        if not is_bulk:
            task = quick[0].task
            alike = (job for job in quick if type(job.task) is type(task) and job.task == task)
            return self._fill(task, alike, budget)
        bulk.rotate(-1)
        if self.has_recent_queries and not quick:
            budget = min(budget, _BULK_SHARE_AMONG_QUERIES * self._budget)
        return self._fill(bulk[-1].task, [bulk[-1]], budget)

    def retry(self, batch: Batch) -> None:
        """Puts back, at the front, the items of a worker that died."""
        for job, index in reversed(batch.members):
            job.deaths = job.deaths or Counter()
            job.deaths[index] += 1
            if job.deaths[index] >= DEATHS_TO_FAIL:
                job.deliver(index, too_many_deaths())
            if not job.done.done():
                job.waiting.append(index)
                self._count(job, job.costs[index])
                if job not in self._line(job):
                    self._line(job).appendleft(job)

    def fail_all(self, error: Exception) -> None:
        for job in (*self._quick, *self._bulk):
            job.deliver(0, error)

    def _line(self, job: Job) -> deque[Job]:
        return self._bulk if job.is_bulk else self._quick

    def _count(self, job: Job, cost: int) -> None:
        job.cost_left += cost
        self.waiting_cost[job.is_bulk] += cost

    def _fill(self, task: Any, jobs: Iterable[Job], budget: float) -> Batch:
        batch = Batch(task, [])
        for job in jobs:
            while job.waiting and not job.done.done():
                index = job.waiting[-1]
                is_suspect = job.deaths_of(index) >= _DEATHS_TO_ISOLATE
                if batch.members and (is_suspect or batch.cost >= budget):
                    return batch
                batch.members.append((job, job.waiting.pop()))
                batch.cost += job.costs[index]
                self._count(job, -job.costs[index])
                if is_suspect:
                    return batch
        return batch


def too_many_deaths() -> WorkerError:
    return WorkerError(f"{DEATHS_TO_FAIL} workers in turn died on this input")
