import asyncio
import os
import signal

import numpy as np
import onnxruntime
import psutil
import pytest

from samesay_models.bert import run_bert
from samesay_models.bundle import GRAPH
from samesay_models.errors import DeviceError
from samesay_models.runtime import CUDA, BoundSession, open_session
from samesay_workers import pool as pool_module
from samesay_workers.batching import BatchQueue, Job
from samesay_workers.errors import WorkerError
from samesay_workers.pool import open_pool
from samesay_workers.protocol import Graph
from support.servers import has_ended, workers_of

A, B = Graph("a"), Graph("b")


def tokens(*lengths):
    random = np.random.default_rng(sum(lengths))
    return [np.array([random.integers(4, 60, n), np.zeros(n)], np.int32) for n in lengths]


def on_loop(test):
    return lambda: asyncio.run(test())


def queue_of(*jobs):
    queue = BatchQueue(token_budget=100)
    for job in jobs:
        queue.put(job)
    return queue


def owners(batch):
    return [job for job, _ in batch.members]


@on_loop
async def test_one_batch_serves_several_requests_for_one_model():
    first, other, second = Job(A, tokens(5)), Job(B, tokens(5)), Job(A, tokens(7))
    queue = queue_of(first, other, second)
    assert owners(queue.take(1)) == [first, second]
    assert owners(queue.take(1)) == [other]
    assert queue.take(1) is None


@on_loop
async def test_a_lone_request_is_spread_over_idle_workers():
    queue = queue_of(Job(A, tokens(*[10] * 10)))
    assert [len(queue.take(idle).members) for idle in (2, 1)] == [5, 5]


@on_loop
async def test_queries_go_ahead_of_bulk_work_which_never_starves():
    bulk = Job(A, tokens(*[20] * 100))
    queue, turns = queue_of(bulk), []
    for _ in range(16):
        queue.put(Job(A, tokens(5)))
        turns.append(bulk in owners(queue.take(1)))
    assert not turns[0]
    assert sum(turns) == 2


@on_loop
async def test_work_whose_caller_has_gone_is_dropped():
    gone, kept = Job(A, tokens(5)), Job(A, tokens(5))
    queue = queue_of(kept, gone)
    gone.done.cancel()
    assert owners(queue.take(1)) == [kept]
    assert queue.take(1) is None


@on_loop
async def test_an_input_that_kills_workers_fails_alone():
    poison, innocent = Job(A, tokens(5)), Job(A, tokens(6))
    queue = queue_of(poison, innocent)
    while batch := queue.take(1):
        if poison in owners(batch):
            queue.retry(batch)
        else:
            batch.finish(np.ones(len(batch.members), np.float32))
    assert list(await innocent.done) == [1]
    with pytest.raises(WorkerError, match="died on this input"):
        await poison.done


@pytest.fixture
def graph(tiny):
    return Graph(str(tiny["encoder"] / GRAPH))


def test_outputs_come_back_in_order_from_real_processes(graph):
    requests = [tokens(*range(3, 3 + size)) for size in (1, 30, 2, 35)]

    async def run():
        async with open_pool("cpu", 2) as pool:
            outputs = await asyncio.gather(*(pool.run(graph, items) for items in requests))
            return outputs, workers_of(os.getpid())

    outputs, workers = asyncio.run(run())
    assert len(workers) == 2
    assert all(map(has_ended, workers))
    session = open_session(graph.path)
    for items, output in zip(requests, outputs, strict=True):
        np.testing.assert_allclose(output, run_bert(session, items), atol=1e-6)


def test_a_dead_worker_is_replaced_and_its_work_is_retried(graph):
    async def run():
        async with open_pool("cpu", 1) as pool:
            before = await pool.run(graph, tokens(4, 9))
            (victim,) = workers_of(os.getpid())
            victim.send_signal(signal.SIGSTOP)
            pending = asyncio.create_task(pool.run(graph, tokens(4, 9)))
            await asyncio.sleep(0)  # the batch is now with the stopped worker
            victim.kill()
            np.testing.assert_array_equal(await pending, before)
            (replacement,) = workers_of(os.getpid())
            assert replacement.pid != victim.pid

    asyncio.run(run())


def test_a_failed_batch_leaves_the_worker_serving(graph):
    async def run():
        async with open_pool("cpu", 1) as pool:
            with pytest.raises(WorkerError, match=r"missing\.onnx"):
                await pool.run(Graph("missing.onnx"), tokens(3))
            assert (await pool.run(graph, tokens(3))).shape == (1, 48)

    asyncio.run(run())


def test_memory_levels_off_under_varied_lengths(graph):
    random = np.random.default_rng(0)

    async def run():
        async with open_pool("cpu", 1) as pool:
            sizes = []
            for _ in range(2):
                for _ in range(1000):
                    await pool.run(graph, tokens(*random.integers(2, 40, random.integers(1, 20))))
                sizes.append(psutil.Process(workers_of(os.getpid())[0].pid).memory_info().rss)
            return sizes

    settled, later = asyncio.run(run())
    assert later - settled < 2 * 2**20


@pytest.mark.skipif(CUDA in onnxruntime.get_available_providers(), reason="CUDA is installed")
def test_cuda_is_refused_where_it_cannot_load():
    async def run():
        async with open_pool("cuda"):
            pass

    with pytest.raises(DeviceError, match="onnxruntime-gpu"):
        asyncio.run(run())


@pytest.mark.skipif(CUDA in onnxruntime.get_available_providers(), reason="CUDA is installed")
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_the_runtimes_silent_fall_back_to_the_cpu_is_caught(graph, monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    with pytest.raises(DeviceError, match="could not load CUDA"):
        open_session(graph.path, gpu=0)


def test_a_hung_worker_is_replaced(graph, monkeypatch):
    monkeypatch.setattr(pool_module, "_HUNG_SECONDS", 0.5)

    async def run():
        async with open_pool("cpu", 1) as pool:
            before = await pool.run(graph, tokens(4))
            workers_of(os.getpid())[0].suspend()
            np.testing.assert_array_equal(await pool.run(graph, tokens(4)), before)
            assert (pool.restarts, pool.backlog_seconds()) == (1, [0, 0])

    asyncio.run(run())


def test_io_binding_gives_what_a_plain_run_does_as_shapes_change(graph):
    plain = open_session(graph.path)
    bound = BoundSession(open_session(graph.path), "cpu", 0)
    for items in (tokens(4, 9), tokens(3), tokens(20, 5, 7)):
        np.testing.assert_array_equal(run_bert(bound, items), run_bert(plain, items))
