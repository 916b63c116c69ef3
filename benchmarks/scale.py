"""Time and memory as a collection grows, against bm25s at 300,000 entries.

python benchmarks/scale.py QUESTIONS_FILE... [--sizes N...] [--language L] [--keep FOLDER]

Each file has a question a line, and they are shuffled together.
"""

import argparse
import itertools
import random
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

import samesay
from peers.install import Environment
from samesay_cli.load import Load
from samesay_cli.output import print_table
from samesay_cli.tasks import upload
from samesay_files.text import read_text
from samesay_search.records import STORED_VECTOR
from samesay_server.collections.store.database import Database
from samesay_server.collections.store.store import Store
from support.faults import traffic
from support.servers import Server
from timing import milliseconds

SIZES = (10, 6_000, 10_000, 60_000, 100_000, 300_000, 600_000)
PEER_SIZE, QUERIES, BATCH_QUERIES = 300_000, 400, 5_000


def median_ms(action, items):
    return statistics.median(milliseconds(action, items))


def recall(server, faq, texts):
    """The share of the ten nearest entries, by the stored half-precision vectors, that it finds."""
    database = Database(f"sqlite:///{server.data}/samesay.db")
    queries = np.array(server.client.embed(texts, faq.info().encoder), np.float32)
    ids, cosines = [], []
    for changes in Store(database).changes(faq.name, None):
        ids += [entry_id for _, entry_id, *_ in changes.rows]
        vectors = np.array([np.frombuffer(row[-1], STORED_VECTOR) for row in changes.rows], "f4")
        cosines.append(queries @ vectors.T)
    cosines, places = np.hstack(cosines), {entry_id: n for n, entry_id in enumerate(ids)}
    tenth = np.partition(cosines, -10)[:, -10]
    found = faq.match_many(texts, 10, "embedding")
    return np.mean(
        [cosines[n, places[h.id]] >= tenth[n] for n, r in enumerate(found) for h in r.hits]
    )


def measure(server, spare):
    faq, take = server.client.collection("c"), lambda count: list(itertools.islice(spare, count))
    faq.match_many(take(50))
    row = {"auto ms": median_ms(faq.match, take(QUERIES))}
    row["8 clients /s"] = traffic(server, Load(calls=1_000), take(1_001)).per_second
    row["filter ms"] = median_ms(lambda t: faq.match(t, where={"part": 1}), take(100))
    row["upsert ms"] = median_ms(lambda t: faq.upsert([{"id": "spare", "text": t}]), take(100))
    faq.delete(["spare"])
    row["MB"] = server.megabytes()
    return row | {"recall %": 100 * recall(server, faq, take(200))}


def against_bm25s(server, entries, queries, arguments):
    faq, start = server.client.collection("c"), time.perf_counter()
    faq.match_many(queries, method="bm25")
    ours = len(queries) / (time.perf_counter() - start)
    (peers := Environment(arguments.peers)).install()
    job = {"entries": entries, "queries": queries, "language": arguments.language}
    theirs = peers.run("peers.lexical", job=job)["per_second"]
    print(
        f"BatchMatch bm25, {len(entries):,} entries: {ours:,.0f}/s; bm25s {theirs:,.0f}/s",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--language", default="multilingual")
    parser.add_argument("--peers", type=Path, default=Path("~/.cache/samesay-peers"))
    parser.add_argument("--keep", type=Path, help="A new data folder, which is left filled.")
    arguments = parser.parse_args()
    texts = [
        line for file in arguments.files for line in read_text(file).split("\n") if line.strip()
    ]
    random.Random(0).shuffle(texts)
    spare, rows, size = reversed(texts), [], 0
    with tempfile.TemporaryDirectory() as scratch:
        data = arguments.keep or Path(scratch, "data")
        for goal in arguments.sizes:
            with Server(data) as server:
                faq = (
                    server.client.collection("c")
                    if size
                    else server.client.create_collection("c", arguments.language)
                )
                new = [
                    samesay.Entry(str(n), texts[n], metadata={"part": 1} if n % 10 == 1 else {})
                    for n in range(size, goal)
                ]
                start = time.perf_counter()
                upload(faq, new)
                row = {
                    "import /s": len(new) / (time.perf_counter() - start),
                    "MB after import": server.megabytes(),
                }
            size, start = goal, time.perf_counter()
            with Server(data) as server:
                server.client.collection("c").match(next(spare))
                row |= {"restart s": time.perf_counter() - start} | measure(server, spare)
                if size == PEER_SIZE:
                    against_bm25s(
                        server,
                        texts[:size],
                        list(itertools.islice(spare, BATCH_QUERIES)),
                        arguments,
                    )
            rows.append((f"{size:,}", *(f"{value:,.1f}" for value in row.values())))
            print_table(("entries", *row), rows)


if __name__ == "__main__":
    main()
