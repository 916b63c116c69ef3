import asyncio
import contextlib
import http.server
import os
import resource
import shutil
import socket
import sqlite3
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import samesay
from samesay import limits
from samesay.v1 import index_pb2, match_pb2
from samesay_models.bundle import WEIGHTS
from samesay_server.engine import open_engine
from samesay_server.rpc.queue_delay import QueueDelay
from samesay_server.settings import Settings
from support import faults
from support.checkpoints import make_checkpoint
from support.redis_server import RedisServer
from support.servers import COMMAND, Server, has_ended, run_command, wait_until, workers_of

TEXTS = [
    f"how do i pay bill {n} for {('water', 'rent', 'power')[n % 3]} this month" for n in range(150)
]
STATUS = health_pb2.HealthCheckResponse


def test_kills_lose_no_acknowledged_write_and_split_no_batch(tmp_path, quick):
    figures = faults.kill_the_server(tmp_path / "data", quick, TEXTS, kills=4)
    assert figures["acknowledged batches"] >= 4
    assert (figures["lost"], figures["there in part"]) == (0, 0)


def test_killed_workers_fail_no_call(tmp_path, quick):
    figures = faults.kill_workers(tmp_path / "data", quick, TEXTS, seconds=4, every=1)
    assert figures["kills"] and figures["calls"] and not figures["failed"]


@pytest.mark.slow
def test_overload_is_refused_and_the_rest_is_served(tmp_path, quick):
    figures = faults.overload(tmp_path / "data", [quick[0], "--workers=1"], TEXTS, 4, "sotm")
    assert list(figures["errors"]) == ["RESOURCE_EXHAUSTED"] and figures["goodput"]


@pytest.mark.slow
def test_replicas_agree_through_restarts_of_every_part(tmp_path, quick, postgres):
    with RedisServer() as redis:
        figures = faults.restart_replicas(tmp_path, quick, TEXTS, postgres, redis, pause=0.3)
    assert figures["writes"]
    wrong = "stale reads", "lost writes", "results that differ", "failed in the rolling restart"
    assert [figures[name] for name in wrong] == [0] * 4


@pytest.mark.slow
def test_memory_levels_off(tmp_path, quick):
    figures = faults.soak(tmp_path / "data", [*quick, "--cache-mb=1"], TEXTS, seconds=5, rate=100)
    assert not figures["errors"] and figures["MB"][-1] < figures["MB"][4] + 50


@pytest.mark.slow
def test_a_flood_is_told_when_to_return_and_does_not_shut_out_others(server, faq):
    long = [f"{n} " + "my card was lost in the post " * 20 for n in range(60)]
    with samesay.Client(server.address, retry=False) as flooder, ThreadPoolExecutor(60) as threads:

        def flood(client, text):
            try:
                return client.similarity(
                    [(text, text)] * 8 + [(text, "a")], "bert", skip_cache=True
                )
            except samesay.ResourceExhaustedError as error:
                return error

        flooding = [threads.submit(flood, flooder, text) for text in long]
        with samesay.Client(server.address, retry=False) as other:
            assert other.collection("sample").match("my card is gone", skip_cache=True).hits
        refusals = [own.result() for own in flooding if isinstance(own.result(), samesay.Error)]
        assert refusals and all(error.retry_after for error in refusals)
        patient = threads.map(lambda text: flood(server.client, text), long[:30])
        assert all(isinstance(scores, list) for scores in patient)


def test_failed_calls_leave_nothing_in_memory(server):
    def fail(times):
        for _ in range(times):
            with pytest.raises(samesay.NotFoundError):
                server.client.collection("absent").match_many(["a" * 8_000] * 200)
        return server.megabytes()

    before = fail(10)
    assert fail(100) < before + 100


def test_large_requests_that_are_sent_together_are_not_all_held_at_once(server):
    body = match_pb2.BatchMatchRequest(collection="absent", texts=["a" * 8_000] * 1_500)
    body, front, sizes = body.SerializeToString(), psutil.Process(server.process.pid), []
    before = front.memory_info().rss
    with (
        grpc.insecure_channel(server.address) as channel,
        faults.meanwhile(lambda _: (sizes.append(front.memory_info().rss), time.sleep(0.01))),
    ):
        send = channel.unary_unary("/samesay.v1.MatchService/BatchMatch").future
        codes = {call.code().name for call in [send(body) for _ in range(100)]}
    assert codes <= {"NOT_FOUND", "RESOURCE_EXHAUSTED"} and max(sizes) - before < 500e6


def burst(server, retry):
    async def run():
        async with samesay.AsyncClient(server.address, retry=retry) as client:
            faq = client.collection("sample")
            calls = (faq.match(f"lost card {n} " * 20, method="bm25") for n in range(5_500))
            return await asyncio.gather(*calls, return_exceptions=True)

    return {type(outcome) for outcome in asyncio.run(run())}


@pytest.mark.slow
def test_a_burst_that_needs_no_model_is_answered_or_told_to_return(server, faq):
    assert burst(server, retry=False) <= {samesay.Result, samesay.ResourceExhaustedError}
    assert burst(server, retry=True) == {samesay.Result}


def test_calls_that_waited_inside_grpc_are_overdue_except_a_modest_callers():
    async def run(silent):
        async with grpc.aio.insecure_channel(f"127.0.0.1:{silent.getsockname()[1]}") as channel:
            delay = QueueDelay(channel, "/a/b")
            for _ in range(400):
                delay.is_overdue("flood")
            await asyncio.sleep(0.6)
            return delay.is_overdue("flood"), delay.is_overdue("modest")

    with socket.create_server(("127.0.0.1", 0)) as silent:  # so that the marker never comes out
        assert asyncio.run(run(silent)) == (True, False)


def test_work_past_its_deadline_is_dropped(server):
    pairs = [(f"{n} " + "a long text " * 100, "another " * 100) for n in range(1_000)]
    with (
        samesay.Client(server.address, timeout=1) as hasty,
        pytest.raises(samesay.DeadlineExceededError),
    ):
        hasty.similarity(pairs, "bert")
    wait_until(lambda: 'samesay_queue_seconds{line="bulk"} 0.0\n' in server.metrics(), 5)


def health(address, service=""):
    with grpc.insecure_channel(address) as channel:
        request = health_pb2.HealthCheckRequest(service=service)
        return health_pb2_grpc.HealthStub(channel).Check(request, 60, wait_for_ready=True).status


def test_health_is_not_serving_while_a_model_loads_or_no_worker_is_up(tmp_path):
    address = faults.free_address()
    hub = HangingHub()
    command = [
        *COMMAND,
        "serve",
        "--data",
        tmp_path / "a",
        "--listen",
        address,
        "--model=m=some/model",
    ]
    with hub, subprocess.Popen(command, env=os.environ | hub.variables(tmp_path)) as loading:
        assert (health(address), health(address, "liveness")) == (
            STATUS.NOT_SERVING,
            STATUS.SERVING,
        )
        hub.asked.wait(120)
        assert health(address) == STATUS.NOT_SERVING
        loading.terminate()
    with (
        Server(tmp_path / "b", "--workers=1") as server,
        grpc.insecure_channel(server.address) as channel,
    ):
        changes = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest(), 120)
        assert next(changes).status == STATUS.SERVING
        workers_of(server.process.pid)[0].kill()
        assert [next(changes).status for _ in range(2)] == [STATUS.NOT_SERVING, STATUS.SERVING]


class HangingHub(http.server.ThreadingHTTPServer):
    """A model hub that breaks off every reply, once it is let go."""

    def __init__(self):
        hub = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                hub.asked.set()
                hub.let_go.wait(120)
                self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: 9999\r\n\r\n{")

        super().__init__(("127.0.0.1", 0), Handler)
        self.asked, self.let_go = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def variables(self, folder):
        return {
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "HF_HUB_CACHE": str(folder / "hub"),
            "SAMESAY_MODEL_CACHE": str(folder / "cache"),
            "NO_PROXY": "127.0.0.1",
        }

    def __exit__(self, *_):
        self.let_go.set()
        self.shutdown()
        self.server_close()


def test_an_interrupted_download_is_named_and_leaves_no_bundle(tmp_path):
    with HangingHub() as hub:
        hub.let_go.set()
        options = "--data", tmp_path / "data", "--listen=127.0.0.1:0", "--model=m=some/model"
        done = run_command("serve", *options, status=1, env=hub.variables(tmp_path))
    assert "could not be fetched" in done.stderr
    assert not list(tmp_path.glob("cache/bundles/*"))


def test_sigterm_finishes_running_calls_and_a_hung_worker_dies_with_its_parent(tmp_path, quick):
    with (
        Server(tmp_path / "a", *quick, "--metrics=127.0.0.1:0") as server,
        ThreadPoolExecutor() as threads,
    ):
        (worker,) = workers_of(server.process.pid)
        worker.suspend()
        running = threads.submit(server.client.embed, ["a"])
        wait_until(lambda: "samesay_calls_in_flight 1.0" in server.metrics())
        server.process.terminate()
        time.sleep(0.3)
        worker.resume()
        assert running.result() and server.process.wait(30) == 0
    with Server(tmp_path / "b", *quick) as server:
        (worker,) = workers_of(server.process.pid)
        worker.suspend()
        server.process.kill()
        assert wait_until(lambda: has_ended(worker), 30)


def test_a_full_disk_fails_the_write_alone_and_passes(tmp_path, quick):
    with Server(tmp_path / "data", *quick) as server:
        faq, process = faults.filled(server, TEXTS), psutil.Process(server.process.pid)
        large = [{"id": f"new {n}", "text": "new", "answer": "x" * 60_000} for n in range(50)]
        process.rlimit(resource.RLIMIT_FSIZE, (2**20, resource.RLIM_INFINITY))
        with pytest.raises(samesay.UnavailableError, match=r"database failed: .*disk"):
            faq.upsert(large)
        assert faq.count() == len(TEXTS) and faq.match(TEXTS[3]).hits[0].id == "3"
        process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        faq.upsert(large)
        assert faq.count() == len(TEXTS) + 50


def flip_a_byte(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


@pytest.mark.slow
def test_a_damaged_bundle_is_named_or_if_it_is_ours_made_again(tmp_path, tiny):
    flip_a_byte(shutil.copytree(tiny["encoder"], tmp_path / "given") / WEIGHTS)
    options = "--data", tmp_path / "data", "--listen=127.0.0.1:0", f"--model=m={tmp_path}/given"
    assert f"{WEIGHTS} is damaged" in run_command("serve", *options, status=1).stderr
    make_checkpoint(tmp_path / "source")
    vectors = []
    for _ in range(2):
        options = f"--model=m={tmp_path}/source", "--model-cache", tmp_path / "cache", "--workers=1"
        with Server(tmp_path / "data", *options) as server:
            vectors.append(server.client.embed(["a"], "m"))
        flip_a_byte(*tmp_path.glob(f"cache/bundles/*/{WEIGHTS}"))
    assert vectors[0] == vectors[1] and "again" in server.log.read_text()


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / "samesay.db").write_bytes(b"not a database" * 100)
    done = run_command("serve", "--data", tmp_path, "--listen=127.0.0.1:0", status=5)
    assert "not a database" in done.stderr


@pytest.mark.slow
def test_the_largest_inputs_fit_under_a_memory_cap(tmp_path, quick):
    with (
        Server(tmp_path / "data", *quick) as server,
        grpc.insecure_channel(server.address) as channel,
    ):
        faq, process = server.client.create_collection("c"), psutil.Process(server.process.pid)
        cap = process.memory_info().data + 2**31
        process.rlimit(resource.RLIMIT_DATA, (cap, cap))
        text = ("abc 你好 " * limits.TEXT_CHARACTERS)[: limits.TEXT_CHARACTERS]
        answer = "答" * limits.ANSWER_CHARACTERS
        faq.upsert({"id": str(n), "text": f"pay {n}", "answer": answer} for n in range(100))
        faq.upsert([{"id": "long", "text": text, "variants": ["a b"] * limits.VARIANTS}])
        assert faq.match(text[1:], limits.TOP_K).hits[0].id == "long"
        assert len(server.client.rank(text, map(str, range(300)), "bert")) == 300
        assert server.client.rank_sentences("a", f"{'abc ' * 49}ab. " * 5_000, top_k=1)
        huge = match_pb2.BatchMatchRequest(collection="c", texts=["pay"] * 1_000, top_k=100)
        crowded = (
            index_pb2.UpsertEntriesRequest(collection="c").SerializeToString()
            + b"\x12\0" * 8_000_000
        )
        for method, body, cause in (
            ("MatchService/BatchMatch", huge.SerializeToString(), "over 256 MiB"),
            ("IndexService/UpsertEntries", crowded, "the limit is 10,000"),
            ("MatchService/Match", bytes(limits.MESSAGE_BYTES + 1), "larger than max"),
        ):
            with pytest.raises(grpc.RpcError, match=cause):
                channel.unary_unary(f"/samesay.v1.{method}")(body)
        assert len(faq.entries()) == 101


@pytest.mark.slow
def test_a_small_request_for_a_huge_reply_is_worked_on_apart_and_counts_as_load(tmp_path, quick):
    with Server(tmp_path / "data", *quick, retry=False) as server, ThreadPoolExecutor() as threads:
        faq = server.client.create_collection("c")
        faq.upsert({"id": str(n), "text": f"pay {n}", "answer": "x" * 60_000} for n in range(600))
        wait_until(lambda: not workers_of(server.process.pid, "samesay-job"))
        huge = threads.submit(faq.match_many, ["pay", "pay 1"], limits.TOP_K, skip_cache=True)
        (job,) = wait_until(lambda: workers_of(server.process.pid, "samesay-job"), 60)
        job.suspend()
        assert faq.match("pay 7", 1).hits[0].id == "7"
        with pytest.raises(samesay.ResourceExhaustedError, match="overloaded"):
            faq.match("pay 2", limits.TOP_K)
        job.kill()
        assert [len(result.hits) for result in huge.result()] == [600, 600]


def test_a_follower_goes_on_after_any_error(tmp_path, tiny):
    async def run():
        options = {"workers": 1, "model": {"embedding": tiny["encoder"]}}
        settings = Settings(data=tmp_path, database=f"sqlite:///{tmp_path}/db", **options)
        async with open_engine(settings) as engine:
            for name in "ab":
                await engine.catalog.create(name, "", "", {})
            with contextlib.closing(sqlite3.connect(tmp_path / "db")) as db:
                for name, change in (("a", ", settings = '{}'"), ("b", "")):
                    db.execute(
                        f"UPDATE collections SET token='new', revision=9{change} WHERE name = ?",
                        [name],
                    )
                    db.commit()
                    async with asyncio.timeout(60):
                        while (own := engine.indexes.loaded.get(name)) and own.head.token != "new":
                            await asyncio.sleep(0.05)
            return {name: own.head.revision for name, own in engine.indexes.loaded.items()}

    assert asyncio.run(run()) == {"b": 9}
