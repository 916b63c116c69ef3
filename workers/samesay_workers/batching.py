"""Decides which waiting texts a free worker takes next."""

import asyncio
import time
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from samesay_models.tokens import Tokens
from samesay_workers.errors import WorkerError
from samesay_workers.protocol import Graph

_BULK_TOKENS = 1024  # a larger job waits behind the smaller ones
_LITTLE_TOKENS = 96
_BULK_TURN = 8  # but takes one batch in this many, so that it never starves
_BULK_SHARE_AMONG_QUERIES = 0.25  # of the token budget, since a query may come and wait for it
_QUERIES_LINGER_SECONDS = 0.3
_FEWEST_TO_SPREAD = 0.2  # of the token budget: each batch also pays to read the model's weights
_TOKENS_TO_A_BERT_TOKEN = {"bert": 1, "relstm": 8}  # in what they cost to run
_DEATHS_TO_ISOLATE = 2
_DEATHS_TO_FAIL = 5


class Job:
    """One caller's texts. They may be split over batches, and share them with other callers'."""

    def __init__(self, graph: Graph, items: Sequence[Tokens], is_bulk: bool = False) -> None:
        self.graph = graph
        self.items = items
        self.lengths = [item.shape[1] / _TOKENS_TO_A_BERT_TOKEN[graph.family] for item in items]
        self.tokens_left = sum(self.lengths)
        self.is_bulk = is_bulk or self.tokens_left > _BULK_TOKENS
        # In order of length, so that attention has little padding to work through.
        self.waiting = deque(sorted(range(len(items)), key=self.lengths.__getitem__))
        self.deaths: Counter[int] = Counter()
        self.done: asyncio.Future[NDArray[np.float32]] = asyncio.get_running_loop().create_future()
        self._outputs: dict[int, NDArray[np.float32]] = {}

    def deliver(self, index: int, output: NDArray[np.float32]) -> None:
        self._outputs[index] = output
        if len(self._outputs) == len(self.items) and not self.done.done():
            self.done.set_result(np.array([self._outputs[i] for i in range(len(self.items))]))

    def fail(self, error: Exception) -> None:
        if not self.done.done():
            self.done.set_exception(error)


@dataclass
class Batch:
    graph: Graph
    members: list[tuple[Job, int]]
    tokens: float = 0

    @property
    def items(self) -> list[Tokens]:
        return [job.items[index] for job, index in self.members]

    @property
    def is_brief(self) -> bool:
        return self.tokens < _LITTLE_TOKENS and not self.members[0][0].is_bulk

    @property
    def deaths(self) -> int:
        return max(job.deaths[index] for job, index in self.members)

    def finish(self, reply: NDArray[np.float32] | Exception) -> None:
        for position, (job, index) in enumerate(self.members):
            if isinstance(reply, Exception):
                job.fail(reply)
            else:
                job.deliver(index, reply[position])


class BatchQueue:
    def __init__(self, token_budget: int) -> None:
        self._token_budget = token_budget
        self._quick: deque[Job] = deque()
        self._bulk: deque[Job] = deque()
        self._turn = 0
        self._last_query = -_QUERIES_LINGER_SECONDS
        # In the quick line, and then in the bulk line.
        self.waiting_tokens: list[dict[Graph, float]] = [defaultdict(float), defaultdict(float)]

    def put(self, job: Job) -> None:
        self._line(job).append(job)
        self.waiting_tokens[job.is_bulk][job.graph] += job.tokens_left
        if not job.is_bulk:
            self._last_query = time.monotonic()

    def forget(self, job: Job) -> None:
        """For a job that has ended, however it did."""
        if job.waiting:
            self._count(job, -job.tokens_left)
            job.waiting.clear()

    def take(self, idle_workers: int) -> Batch | None:
        """What waits for one model, up to the token budget, leaving other idle workers a share."""
        for line in (self._quick, self._bulk):
            while line and (line[0].done.done() or not line[0].waiting):
                line.popleft()
        if not self._quick and not self._bulk:
            return None
        self._turn += 1
        budget: float = self._token_budget
        if self._bulk and (not self._quick or self._turn % _BULK_TURN == 0):
            self._bulk.rotate(-1)
            if time.monotonic() - self._last_query < _QUERIES_LINGER_SECONDS and not self._quick:
                budget *= _BULK_SHARE_AMONG_QUERIES
            return self._fill([self._bulk[-1]], budget)
        graph = self._quick[0].graph
        share = self.waiting_tokens[False][graph] / idle_workers
        jobs = [job for job in self._quick if job.graph == graph and not job.done.done()]
        return self._fill(jobs, min(budget, max(share, _FEWEST_TO_SPREAD * budget)))

    def has_little(self) -> bool:
        quick, bulk = (sum(line.values()) for line in self.waiting_tokens)
        return bulk < 1 and quick < _LITTLE_TOKENS

    def retry(self, batch: Batch) -> None:
        """Puts back, at the front, the texts of a worker that died."""
        for job, index in reversed(batch.members):
            job.deaths[index] += 1
            if job.deaths[index] >= _DEATHS_TO_FAIL:
                job.fail(WorkerError(f"{_DEATHS_TO_FAIL} workers in turn died on this input"))
            if not job.done.done():
                job.waiting.appendleft(index)
                self._count(job, job.lengths[index])
                if job not in self._line(job):
                    self._line(job).appendleft(job)

    def fail_all(self, error: Exception) -> None:
        for job in (*self._quick, *self._bulk):
            job.fail(error)

    def _line(self, job: Job) -> deque[Job]:
        return self._bulk if job.is_bulk else self._quick

    def _count(self, job: Job, tokens: float) -> None:
        job.tokens_left += tokens
        self.waiting_tokens[job.is_bulk][job.graph] += tokens

    def _fill(self, jobs: list[Job], budget: float) -> Batch:
        batch, longest = Batch(jobs[0].graph, []), 0.0
        for job in jobs:
            while job.waiting:
                index = job.waiting[0]
                longest = max(longest, job.lengths[index])
                suspect = job.deaths[index] >= _DEATHS_TO_ISOLATE
                padded = longest * (len(batch.members) + 1)
                if batch.members and (suspect or batch.tokens >= budget or padded > 2 * budget):
                    return batch
                batch.members.append((job, job.waiting.popleft()))
                batch.tokens += job.lengths[index]
                self._count(job, -job.lengths[index])
                if suspect:
                    return batch
        return batch
