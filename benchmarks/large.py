"""A very large collection: restarts, memory, and what long jobs do to another client's queries.

    python benchmarks/large.py FILLED_DATA_FOLDER TASK_FOLDER [--python OTHER] [--only NAME]...

`scale.py --keep` leaves such a folder. With `--python`, it measures another install of samesay.
"""

import argparse
import itertools
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import samesay
from samesay import limits
from samesay_cli.output import print_table
from samesay_cli.tasks import Task, upload
from support.servers import Server
from timing import milliseconds, percentile

TURNS, QUERIES, JOB_SECONDS = 3, 1_000, 12


def seconds_to_first_answer(start, data):
    began = time.perf_counter()
    with start(data) as server:
        server.client.collection("c").match("how do I reset my password")
        return time.perf_counter() - began


def restarts(start, large, small, _):
    turns = [[seconds_to_first_answer(start, own) for own in (small, large)] for _ in range(TURNS)]
    few, many = map(statistics.median, zip(*turns, strict=True))
    shutil.rmtree(large / "index", ignore_errors=True)
    cells = few, many, many / few, seconds_to_first_answer(start, large)
    header = "restart s: ten entries", "large", "ratio", "large, with no index files"
    print_table(header, [[f"{cell:.2f}" for cell in cells]])


def memory(start, large, small, task):
    texts, rows = [query.text for query in task.queries][: 3 * QUERIES], []
    for data in (small, large):
        sizes = []
        for workers in (2, 4):
            with start(data, f"--workers={workers}") as server:
                faq = server.client.collection("c")
                faq.match_many(texts)
                count = faq.count()
                sizes.append(server.megabytes())
                own = max(process.memory_full_info().uss for process in server.processes()[-2:])
        rows.append((count, *sizes, (sizes[1] - sizes[0]) / 2, own / 1e6))
    header = "entries", "MB, 2 workers", "4 workers", "an added worker", "a worker's private MB"
    print_table(header, [[f"{cell:,.0f}" for cell in row] for row in rows])
    print(f"An entry takes {1000 * (rows[1][1] - rows[0][1]) / (rows[1][0] - rows[0][0]):.2f} KB")


def importing(client, task, _):
    upload(client.create_collection("imported"), task.entries)
    client.delete_collection("imported")


def tuning(client, task, _):
    client.collection("tuned").tune(task.queries[:2_000])


def finding_duplicates(client, *_):
    client.collection("tuned").duplicates()


def rebuilding(client, _, data):
    for file in sorted(data.glob("index/*"), key=lambda own: own.stat().st_size)[-1:]:
        file.unlink()
    client.collection("c").match("a rebuild", skip_cache=True)


def longest_texts(task):
    page = " ".join(entry.text for entry in task.entries)
    count = limits.MESSAGE_BYTES // len(page[: limits.TEXT_CHARACTERS].encode()) * 9 // 10
    return [page[n : n + limits.TEXT_CHARACTERS] for n in range(count)]


def matching_longest_texts(client, task, _):
    client.collection("tuned").match_many(longest_texts(task), skip_cache=True)


def matching_most_hits(client, task, _):
    texts = [query.text for query in task.queries[: limits.BATCH_HITS // limits.TOP_K]]
    client.collection("tuned").match_many(texts, limits.TOP_K, skip_cache=True)


def matching_most_texts(client, task, _):
    texts = itertools.islice(itertools.cycle(task.entries), limits.BATCH_ITEMS)
    client.collection("tuned").match_many([own.text[1:] for own in texts], skip_cache=True)


JOBS = {
    "an import": importing,
    "a tune": tuning,
    "a search for duplicates": finding_duplicates,
    "a rebuild of the large index": rebuilding,
    "a BatchMatch of the longest texts": matching_longest_texts,
    "a BatchMatch with the most hits": matching_most_hits,
    "a BatchMatch of the most texts": matching_most_texts,
}


def repeat(job, address, task, data):
    """Returns when it began and ended."""
    began = time.monotonic()
    with samesay.Client(address, timeout=900) as client:
        while time.monotonic() - began < JOB_SECONDS:
            job(client, task, data)
    return began, time.monotonic()


def isolation(start, large, _, task):
    texts, rows = itertools.cycle(query.text for query in task.queries), []
    with start(large) as server, ProcessPoolExecutor(1, get_context("spawn")) as other_client:
        for name in ("asked", "tuned"):
            with suppress(samesay.NotFoundError):
                server.client.delete_collection(name)
            upload(server.client.create_collection(name), task.entries)
        match = partial(server.client.collection("asked").match, skip_cache=True)
        for name, job in JOBS.items():
            quiet, timed = milliseconds(match, itertools.islice(texts, QUERIES)), []
            running = other_client.submit(repeat, job, server.address, task, large)
            while not running.done():
                timed.append((time.monotonic(), *milliseconds(match, [next(texts)])))
            began, ended = running.result()
            busy = [own for moment, own in timed if began <= moment <= ended]
            p99s = percentile(quiet, 0.99), percentile(busy, 0.99)
            rows.append((name, *(f"{x:.1f}" for x in (*p99s, p99s[1] / p99s[0], max(busy)))))
        for name in ("asked", "tuned"):
            server.client.delete_collection(name)
    print_table(("Match, ms, beside", "quiet p99", "p99", "ratio", "slowest"), rows)


def collections(start, _, small, task):
    data, names = small.with_name("many"), [f"c{n}" for n in range(limits.COLLECTIONS - 1)]
    entries = {name: task.entries[n % 1_000 * 3 :][:3] for n, name in enumerate(["c", *names])}
    with start(data) as server:
        for name, own in entries.items():
            server.client.create_collection(name).upsert(own)
    began = time.perf_counter()
    with start(data) as server:

        def ask(name):
            entry = entries[name][0]
            assert server.client.collection(name).match(f"{entry.text} ?").hits

        restart, times = time.perf_counter() - began, milliseconds(ask, entries)
        cells = restart, statistics.median(times), percentile(times, 0.99), server.megabytes()
    header = f"{len(entries):,} collections: restart s", "first Match ms", "p99", "MB"
    print_table(header, [[f"{cell:,.1f}" for cell in cells]])


RUNS = {own.__name__: own for own in (restarts, memory, isolation, collections)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("task", type=Path)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--only", action="append", choices=RUNS)
    arguments = parser.parse_args()
    start = partial(Server, command=[arguments.python, "-P", "-m", "samesay_cli"])
    task = Task.read(arguments.task)
    with tempfile.TemporaryDirectory() as scratch:
        with start(small := Path(scratch, "small")) as server:
            server.client.create_collection("c").upsert(task.entries[:10])
        for name in arguments.only or RUNS:
            RUNS[name](start, arguments.data, small, task)


if __name__ == "__main__":
    main()
