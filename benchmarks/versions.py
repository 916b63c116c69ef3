"""This version beside another install of samesay: start, memory, results, throughput and calls.

    python benchmarks/versions.py DATA_FOLDER OTHER_PYTHON [--only RUN]...

For `results`, `throughput` and `calls`, the two servers run side by side with default settings, and
take turns at the same inputs. For `start` and `memory`, each runs alone.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import grpc
import uvloop
from grpc_health.v1 import health_pb2, health_pb2_grpc

import samesay
from samesay_cli.load import Load, run_load
from samesay_cli.output import print_table
from samesay_cli.tasks import Task, upload
from samesay_files.entries import read_entries
from samesay_files.text import read_text
from support.servers import COMMAND, SAMPLE, Server
from timing import milliseconds

TURNS, CALLS = 5, 1_000
FIRST_QUERIES = {
    "multilingual": {"Chinese": "我的密码忘了怎么办", "English": "how can I change my pin"},
    "en": {"English": "how can I change my pin"},
}


def loaded(servers, task):
    """The task's collection on each server. They are given its entries in the same order."""
    for server in servers:
        if task.name not in [own.name for own in server.client.list_collections()]:
            server.client.create_collection(task.name, task.language).upsert(task.entries)
    return [server.client.collection(task.name) for server in servers]


def results(servers, data):
    rows = []
    for task in map(Task.read, sorted((data / "tasks").iterdir())):
        texts = [query.text for query in task.queries]
        ours, theirs = (
            [(r.decision, r.hits[0].id) for r in faq.match_many(texts, 1, skip_cache=True)]
            for faq in loaded(servers, task)
        )
        rows.append((task.name, len(texts), sum(map(tuple.__eq__, ours, theirs, strict=True))))
    rows.append(("all", *map(sum, list(zip(*rows, strict=True))[1:])))
    cells = [(name, f"{count:,}", f"{100 * same / count:.2f}") for name, count, same in rows]
    print_table(("task", "queries", "same first hit and decision, %"), cells)


def under_load(server, connect, call, count, clients):
    """Calls a second, and the milliseconds of CPU that each takes in the front and behind it."""

    def cpu_seconds():
        front, *others = (sum(process.cpu_times()[:2]) for process in server.processes())
        return front, sum(others)

    async def run():
        channels = [connect(server.address) for _ in range(clients)]
        try:
            await run_load(lambda n: call(channels[n % clients], -n - 1), Load(clients, calls=50))
            before = cpu_seconds()
            summary = await run_load(
                lambda n: call(channels[n % clients], n), Load(clients, calls=count)
            )
            assert not summary.errors, summary.errors
            used = zip(before, cpu_seconds(), strict=True)
            return summary.per_second, *(1000 * (b - a) / count for a, b in used)
        finally:
            for channel in channels:
                await channel.close()

    return uvloop.run(run())


def empty_calls(server, clients):
    """Health checks, which gRPC's own servicer answers in the same process."""
    stubs = {}

    def check(channel, _):
        stub = stubs.get(channel) or stubs.setdefault(channel, health_pb2_grpc.HealthStub(channel))
        return stub.Check(health_pb2.HealthCheckRequest())

    def connect(address):
        return grpc.aio.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1)])

    return under_load(server, connect, check, 3 * CALLS, clients)


def new_queries(server, task, turn, clients=8, count=CALLS):
    def match(client, number):
        text = task.queries[number % len(task.queries)].text
        # Spaces and a last mark would not make it new to the encoder's cache.
        return client.collection(task.name).match(
            f"{text} {turn}{number // len(task.queries) % 99}"
        )

    return under_load(server, samesay.AsyncClient, match, count, clients)


def throughput(servers, data):
    rows = []
    for task in (Task.read(data / "tasks" / name) for name in ("lcqmc", "qqp")):
        loaded(servers, task)
        turns = [
            [(*new_queries(server, task, turn), empty_calls(server, 8)[1]) for server in servers]
            for turn in range(TURNS)
        ]
        for name, own in zip(("this", "other"), zip(*turns, strict=True), strict=True):
            rate, front, rest, empty = map(statistics.median, zip(*own, strict=True))
            figures = f"{rate:.0f}", *(f"{x:.2f}" for x in (front, rest, empty, front / empty))
            rows.append((f"{task.name}, {name}", *figures))
        ratios = sorted(ours[0] / theirs[0] for ours, theirs in turns)
        print(task.name, "ratio of each turn:", *(f"{ratio:.2f}" for ratio in ratios))
    header = "a second", "front ms", "workers ms", "empty call ms", "front / empty"
    print_table(("auto, 8 clients", *header), rows)


def features(client, texts, bodies):
    """Calls that every released version has."""
    faq, fresh = client.collection("c"), {"skip_cache": True}
    asked = [f"{text[2:]}呢" for text in texts]
    for method in ("bm25", "embedding", "auto", "ssf", "sotm"):
        yield f"match {method}", 60, lambda n, m=method: faq.match(asked[n], method=m, **fresh)
    yield (
        "match, 1,000 characters",
        20,
        lambda n: faq.match("".join(asked[n + 1 :])[:1_000], **fresh),
    )
    yield "match_many, 500", 1, lambda n: faq.match_many(asked[:500], **fresh)
    yield "similarity", 60, lambda n: client.similarity([(asked[n], texts[n])], **fresh)
    yield "rank_sentences", 20, lambda n: client.rank_sentences(asked[n], bodies[n], **fresh)
    yield "upsert, one", 40, lambda n: faq.upsert([{"id": "new", "text": asked[n]}])
    yield "duplicates", 1, lambda n: faq.duplicates()


def calls(servers, data):
    entries = read_entries(data / "faq/insurance-zh.jsonl.gz")
    lines = read_text(data / "articles/csl-zh.jsonl.gz").split("\n")[:30]
    texts, bodies = [entry.text for entry in entries], [json.loads(own)["body"] for own in lines]
    for server in servers:
        upload(server.client.create_collection("c"), entries)
    rows = []
    for both in zip(*(features(server.client, texts, bodies) for server in servers), strict=True):
        (name, count, _), actions = both[0], [action for _, _, action in both]
        for action in actions:
            milliseconds(action, [-1] * 3)
        times = [[], []]
        for _ in range(TURNS):
            for own, action in zip(times, actions, strict=True):
                own += milliseconds(action, range(count))
        ours, theirs = map(statistics.median, times)
        rows.append((name, f"{ours:,.1f}", f"{theirs:,.1f}", f"{ours / theirs:.2f}"))
    print_table(("one client, ms", "this", "other", "ratio"), rows)


def start(commands, scratch, _):
    """The whole of `samesay match` with no server running. The first turn fills the caches."""

    def seconds(name, language, *arguments):
        place = "--data", scratch / f"start-{name}", "--collection", language
        began = time.perf_counter()
        subprocess.run([*commands[name], *arguments, *place], check=True, capture_output=True)
        return time.perf_counter() - began

    rows = []
    for language, queries in FIRST_QUERIES.items():
        for name in commands:
            seconds(name, language, "import", SAMPLE, "--language", language)
        for kind, text in queries.items():
            turns = [
                [seconds(name, language, "match", text) for name in commands]
                for _ in range(1 + TURNS)
            ]
            ours, theirs = map(statistics.median, zip(*turns[1:], strict=True))
            figures = (f"{x:.2f}" for x in (ours, theirs, ours / theirs))
            rows.append((f"{language}, {kind} query", *figures))
    print_table(("first answer, s", "this", "other", "ratio"), rows)


def memory(commands, scratch, data):
    """PSS shares a library's pages with other programs, so stop all else that loads them."""
    chinese, english = (Task.read(data / "tasks" / name) for name in ("lcqmc", "qqp"))
    rows = []
    for name, command in commands.items():
        with Server(scratch / f"memory-{name}", "--workers=2", command=command) as server:
            (faq,), sizes = loaded([server], chinese), []
            for task in (chinese, english):
                with ThreadPoolExecutor(8) as clients:
                    list(clients.map(faq.match, [own.text for own in task.queries[:CALLS]]))
                sizes.append(f"{server.megabytes():.0f}")
        rows.append((name, *sizes))
    print_table(("two workers, MB", "after Chinese queries", "and English ones"), rows)


ALONE = {"start": start, "memory": memory}
RUNS = {"results": results, "throughput": throughput, "calls": calls}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("other_python", type=Path)
    parser.add_argument("--only", action="append", choices=ALONE | RUNS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        other = [arguments.other_python, "-P", "-m", "samesay_cli"]
        commands, wanted = {"this": COMMAND, "other": other}, arguments.only or ALONE | RUNS
        for name in filter(ALONE.get, wanted):
            ALONE[name](commands, Path(scratch), arguments.data)
        servers = []
        for name in filter(RUNS.get, wanted):
            servers = servers or [
                stack.enter_context(Server(Path(scratch, own), command=command))
                for own, command in commands.items()
            ]
            RUNS[name](servers, arguments.data)


if __name__ == "__main__":
    main()
