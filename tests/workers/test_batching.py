import asyncio

import pytest

from samesay_workers.batching import BatchQueue, Job
from samesay_workers.errors import WorkerError
from samesay_workers.tasks import Encode, RunModel

A, B = Encode("a"), RunModel("a")  # equal as tuples


def job(task, *costs):
    return Job(task, costs, costs)


def on_loop(test):
    return lambda: asyncio.run(test())


def queue_of(*jobs):
    queue = BatchQueue(budget=400)
    for own in jobs:
        queue.put(own)
    return queue


def owners(batch):
    return [own for own, _ in batch.members]


@on_loop
async def test_one_batch_serves_several_requests_for_one_task():
    first, other, second = job(A, 5), job(B, 5), job(A, 7)
    queue = queue_of(first, other, second)
    assert owners(queue.take(1)) == [first, second]
    assert owners(queue.take(1)) == [other]
    assert queue.take(1) is None


@on_loop
async def test_a_lone_request_is_spread_over_idle_workers():
    queue = queue_of(job(A, *[20] * 10))
    assert [len(queue.take(idle).members) for idle in (2, 1)] == [5, 5]


@on_loop
async def test_queries_go_ahead_of_bulk_work_which_never_starves():
    bulk = job(A, *[20] * 100)
    queue, turns = queue_of(bulk), []
    for _ in range(16):
        queue.put(job(A, 5))
        turns.append(bulk in owners(queue.take(1)))
    assert not turns[0]
    assert sum(turns) == 2


@on_loop
async def test_work_whose_caller_has_gone_is_dropped():
    gone, kept = job(A, 5), job(A, 5)
    queue = queue_of(kept, gone)
    gone.done.cancel()
    assert owners(queue.take(1)) == [kept]
    assert queue.take(1) is None


@on_loop
async def test_an_input_that_kills_workers_fails_alone():
    poison, innocent = job(A, 5), job(A, 6)
    queue = queue_of(poison, innocent)
    while batch := queue.take(1):
        if poison in owners(batch):
            queue.retry(batch)
        else:
            batch.finish([1] * len(batch.members))
    assert await innocent.done == [1]
    with pytest.raises(WorkerError, match="died on this input"):
        await poison.done
