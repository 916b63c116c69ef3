"""The CPU time of `auto` with a range filter and without, and of listing, in a large collection.

    python benchmarks/filters.py QUESTIONS_FILE... [--size N] [--language L]

Each file has a question a line. It all runs in this process, so a query's time leaves out the
transport. Only some entries are encoded, and the others get those vectors with noise added.
"""

import argparse
import asyncio
import itertools
import random
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import orjson

from in_process import CONTEXT
from samesay_cli.output import print_table
from samesay_files.text import read_text
from samesay_methods.reference import Reference
from samesay_search.criteria import Criteria
from samesay_search.index.segment import indexed, snapshot_of
from samesay_search.index.vectors import MOST_EXACT_ROWS
from samesay_search.index.view import View
from samesay_search.matching.defaults import defaults
from samesay_search.matching.methods import METHODS
from samesay_search.matching.pipeline import match
from samesay_search.matching.query import Asked, Models, Search
from samesay_search.records import STORED_VECTOR, Head
from samesay_search.selecting import select
from samesay_server.engine import open_engine
from samesay_server.models.roles import ENCODER_ROLES
from samesay_server.settings import Settings
from support.views import SETTINGS

ENCODED, QUERIES, ROWS_PER_PART, NOISE = 2_000, 100, 2_000, 0.02


async def load_encoder(data, language):
    async with open_engine(Settings(data=data, workers=1)) as engine:
        graph = (await engine.models.named(ENCODER_ROLES[language], "encoder", "encoder")).graph
        return CONTEXT.model(graph), Reference.of(*engine.pool.references[graph])


def snapshot(texts, encoder):
    """Each entry's `rank` is a string from 0 to 1, in no order, as from a spreadsheet."""
    chance, read = np.random.default_rng(0), SETTINGS.glossary().read
    real = encoder.embed([read(text).text for text in texts[:ENCODED]], "document").values

    def row(key, text):
        vector = real[key % len(real)] + chance.normal(0, NOISE, real.shape[1])
        content = {"text": text, "metadata": {"rank": f"{chance.random():.7f}", "team": key % 50}}
        written = orjson.dumps(content), orjson.dumps([tuple(read(text))])
        return key + 1, str(key), *written, vector.astype(STORED_VECTOR).tobytes()

    rows = itertools.starmap(row, enumerate(texts))
    return snapshot_of([indexed(itertools.batched(rows, ROWS_PER_PART, strict=False))])


def cpu_ms(action, *arguments):
    start = time.thread_time()
    action(*arguments)
    return 1000 * (time.thread_time() - start)


def matching(view, encoder, texts):
    """The three kinds of query take turns, so that they share whatever else the machine does."""

    def ask(text, where):
        search = Search(view, view.allowed(where), defaults()["auto"], 5, repr(where))
        match(METHODS["auto"], Models(encoder), [Asked(search, text)])

    rows, size = [], view.head.entry_count
    for text in texts:
        ask(text, {})
    for share in sorted({0.9, 0.5, 0.1, min(0.98 * MOST_EXACT_ROWS / size, 1), 0.01, 0.0001}):
        times = []
        for number, text in enumerate(texts):
            where = {"rank": {"$gte": 0, "$lt": share + number / 1e9}}  # its mask is not yet known
            times.append([cpu_ms(ask, text, own) for own in (where, where, {})])
        new, repeated, plain = map(statistics.median, zip(*times, strict=True))
        cells = plain, new, new / plain, repeated, repeated / plain
        rows.append((f"{share:.2%}", *(f"{cell:.2f}" for cell in cells)))
    header = (
        "entries that pass",
        "no filter, ms",
        "a new filter",
        "ratio",
        "a repeated one",
        "ratio",
    )
    print_table(header, rows)


def selecting(view):
    rows = []
    for where, search in ({"rank": {"$lt": 0.5}}, ""), ({}, "密码"), ({}, "Password"), ({}, "e"):
        criteria = Criteria(where, search)
        took, count = cpu_ms(select, view, criteria), len(select(view, criteria).keys)
        rows.append((str(where or search), f"{count:,}", f"{took:.1f}"))
    print_table(("selecting by", "entries", "ms"), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--size", type=int, default=300_000)
    parser.add_argument("--language", default="multilingual", choices=ENCODER_ROLES)
    arguments = parser.parse_args()
    lines = (line for file in arguments.files for line in read_text(file).split("\n"))
    texts = [line for line in lines if line.strip()]
    random.Random(0).shuffle(texts)
    queries, stored = texts[:QUERIES], texts[QUERIES : QUERIES + arguments.size]
    with tempfile.TemporaryDirectory() as scratch:
        encoder, reference = asyncio.run(load_encoder(Path(scratch), arguments.language))
        view = View.of(Head("c", 1, "", 1, len(stored), SETTINGS), snapshot(stored, encoder))
        print(f"{len(stored):,} entries")
        matching(view.measured(reference, defaults()["auto"].is_standardised), encoder, queries)
    selecting(view)


if __name__ == "__main__":
    main()
