import asyncio
import functools

import numpy as np
import psutil
import pytest

from samesay_models.bert import run_bert
from samesay_models.bundle import Graph
from samesay_models.runtime import open_session
from samesay_workers import pool as pool_module
from samesay_workers.errors import WorkerError
from samesay_workers.resources import model_files
from samesay_workers.starting import open_pool
from samesay_workers.tasks import Encode, RunGraph, RunModel
from support.servers import has_ended, wait_until, workers_of


def tokens(*lengths):
    random = np.random.default_rng(sum(lengths))
    return [np.array([random.integers(4, 60, n), np.zeros(n)], np.int32) for n in lengths]


def texts(count):
    return [("abc " * (n % 7) + str(n),) for n in range(count)]


def children(name):
    """Of this process's own pool, and not of a server that it has started."""
    templates = [own for own in psutil.Process().children() if own.name() == "samesay-templ"]
    if name == "templ":
        return [own for own in templates if not has_ended(own)]
    return [child for own in templates for child in workers_of(own.pid, f"samesay-{name}")]


@pytest.fixture(scope="module")
def graph(tiny):
    return Graph(str(tiny["encoder"]))


@pytest.fixture(scope="module")
def expected(graph):
    session, reader = open_session(graph.path), model_files(graph.folder).reader
    return lambda inputs: run_bert(session, reader.read(inputs)[0])


@pytest.fixture(scope="module", params=["cpu", [None]], ids=["in place", "on a device"])
def pool(request, graph):
    """Two workers, whose graphs run in place, or in a device's process on the CPU provider."""
    with asyncio.Runner() as runner:
        opening = open_pool(request.param, 2)
        opened = runner.run(opening.__aenter__())
        runner.run(opened.preload(graph))
        opened.wait_for = runner.run
        yield opened
        processes = [*children("worker"), *children("templ"), *children("device")]
        runner.run(opening.__aexit__(None, None, None))
    assert wait_until(lambda: all(map(has_ended, processes)), 30)


def with_idle_pool(test):
    async def run(pool, **fixtures):
        while len(pool._idle) < 2:
            await asyncio.sleep(0.01)
        await test(pool, **fixtures)

    return functools.wraps(test)(lambda pool, **fixtures: pool.wait_for(run(pool, **fixtures)))


def embed(pool, graph, inputs):
    return pool.run(RunModel(graph), inputs, [10] * len(inputs))


@with_idle_pool
async def test_outputs_come_back_in_order_from_real_processes(pool, graph, expected):
    requests = [texts(count) for count in (1, 300, 2, 35)]
    outputs = await asyncio.gather(*(embed(pool, graph, inputs) for inputs in requests))
    assert (len(children("worker")), len(children("device"))) == (2, pool.on_gpu)
    for inputs, output in zip(requests, outputs, strict=True):
        np.testing.assert_allclose(output, expected(inputs), atol=1e-6)


@with_idle_pool
async def test_the_template_has_no_thread_for_a_fork_to_break(pool):
    assert [own.num_threads() for own in children("templ")] == [1]


@with_idle_pool
async def test_an_idle_worker_helps_with_a_lone_job(pool, graph, expected):
    inputs = [("abcdefg " * 4 + str(n),) for n in range(300 if pool.on_gpu else 4)]
    before = {worker: worker.tally for worker in pool._workers}
    outputs = await pool.run(RunModel(graph), inputs, [0] * len(inputs))  # so one batch
    np.testing.assert_allclose(outputs, expected(inputs), atol=1e-6)
    assert all(worker.tally != tally for worker, tally in before.items())


@pytest.mark.parametrize("victim", ["worker", "templ", "device"])
@with_idle_pool
async def test_a_dead_process_is_replaced_and_its_work_is_retried(pool, graph, victim):
    if victim == "device" and not pool.on_gpu:
        pytest.skip("these workers run their own graphs")
    before, stopped = await embed(pool, graph, texts(2)), children("worker")
    for worker in stopped:
        worker.suspend()
    pending = asyncio.create_task(embed(pool, graph, texts(2)))
    await asyncio.sleep(0)  # the batch is now with a stopped worker
    victims = children(victim)
    for process in victims:
        process.kill()
    for worker in stopped if victim == "device" else ():
        worker.resume()
    np.testing.assert_array_equal(await pending, before)
    assert children(victim) and not set(children(victim)) & set(victims)


@with_idle_pool
async def test_a_hung_worker_is_replaced(pool, graph, monkeypatch):
    before, restarts = await embed(pool, graph, texts(1)), pool.restarts
    monkeypatch.setattr(pool_module, "_HUNG_SECONDS", 0.5)
    for worker in children("worker"):
        worker.suspend()
    outputs = await asyncio.gather(embed(pool, graph, texts(1)), embed(pool, graph, texts(1)))
    np.testing.assert_array_equal(outputs, [before] * 2)
    assert pool.restarts >= restarts + 2 and pool.backlog_seconds() == (0, 0)


@with_idle_pool
async def test_a_runtime_error_fails_only_the_caller_that_caused_it(pool, graph):
    beyond_the_vocabulary = [np.full((2, 3), 10**6, np.int32)]
    batches = [tokens(3), tokens(4), tokens(5), beyond_the_vocabulary, tokens(6)]
    calls = (pool.run(RunGraph(graph), [batch], [1]) for batch in batches)
    *good, bad, last = await asyncio.gather(*calls, return_exceptions=True)
    assert [own[0].shape for own in (*good, last)] == [(1, 48)] * 4
    assert isinstance(bad, WorkerError) and "could not be run" in str(bad)


@with_idle_pool
async def test_a_long_job_has_a_process_of_its_own_which_ends_with_its_caller(pool, graph):
    job = asyncio.create_task(pool.run_in_background(Encode(graph), ["ab " * 10] * 500_000))
    while not [own for own in children("job") if own.nice() > 0]:
        await asyncio.sleep(0.01)
    (process,) = children("job")
    assert len(await embed(pool, graph, texts(3))) == 3
    job.cancel()
    await asyncio.wait([job])
    assert wait_until(lambda: has_ended(process), 30)


@with_idle_pool
async def test_memory_levels_off_under_varied_lengths(pool, graph):
    random, sizes = np.random.default_rng(0), []
    for _ in range(2):
        for _ in range(1000):
            batch = tokens(*random.integers(2, 40, random.integers(1, 20)))
            await pool.run(RunGraph(graph), [batch], [1])
        sizes.append(sum(own.memory_info().rss for own in children("worker") + children("device")))
    assert sizes[1] - sizes[0] < 2 * 2**20
