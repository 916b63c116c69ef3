"""`samesay load-test`."""

import math
from pathlib import Path
from typing import Annotated

from typer import Option

import samesay
from samesay_cli.connection import DataOption, ServerOption, connect, connect_like
from samesay_cli.file_options import with_file_options
from samesay_cli.load import Load
from samesay_cli.output import JsonOption, print_json, print_table
from samesay_cli.traffic import Call, Traffic, run_traffic
from samesay_files.labelled import read_texts
from samesay_files.options import DETECT, FileOptions

_DEFAULT_SECONDS = 10


@with_file_options
def load_test(
    queries: Annotated[
        Path | None, Option(metavar="FILE", help="Texts to send. [default: the collection's own]")
    ] = None,
    collection: Annotated[str, Option(metavar="NAME")] = "",
    call: Annotated[Call, Option()] = "match",
    method: Annotated[str, Option(metavar="M", help="[default: the call's own]")] = "",
    clients: Annotated[int, Option(metavar="N", min=1, max=1024, help="Connections.")] = 8,
    rate: Annotated[
        float | None, Option(metavar="N", min=0.01, help="Calls a second. [default: a closed loop]")
    ] = None,
    seconds: Annotated[float | None, Option(metavar="N", min=0.01, help="[default: 10]")] = None,
    calls: Annotated[int | None, Option(metavar="N", min=1, help="Stop after this many.")] = None,
    batch: Annotated[int, Option(metavar="N", min=1, help="Texts a call, except for match.")] = 10,
    writes: Annotated[
        float, Option(metavar="SHARE", min=0, max=1, help="Upserts, which are deleted afterwards.")
    ] = 0,
    cache: Annotated[
        bool, Option("--cache", help="Let the server's caches answer repeats.")
    ] = False,
    timeout: Annotated[float, Option(metavar="SECONDS", min=0.001, help="Of each call.")] = 300,
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
    reading: FileOptions = DETECT,
) -> None:
    """Measure throughput, latency and errors under load."""
    import uvloop

    texts = [text for text, _ in read_texts(queries, reading)] if queries else []
    load = Load(
        clients, rate, seconds or (math.inf if calls else _DEFAULT_SECONDS), calls or math.inf
    )
    traffic = Traffic(texts, call, collection, method, batch, writes, skip_cache=not cache)
    if not collection and (traffic.needs_collection or not texts):
        raise samesay.InvalidArgumentError(
            "give --collection" + " or --queries" * (not traffic.needs_collection)
        )
    with connect(server, data) as client:
        texts += [] if queries else [e.text for e in client.collection(collection).entries(10_000)]
        if not texts:
            raise samesay.InvalidArgumentError(f"{collection} is empty; give --queries")
        summary = uvloop.run(run_traffic(lambda: connect_like(client, timeout), traffic, load))
    if as_json:
        print_json(summary)
        return
    times = (
        "-" if ms is None else f"{ms:.2f}"
        for ms in (summary.p50_ms, summary.p95_ms, summary.p99_ms)
    )
    errors = ", ".join(f"{code} {count:,}" for code, count in summary.errors.items())
    print_table(
        ("call", "calls", "a second", "p50 ms", "p95 ms", "p99 ms", "errors"),
        [(call, f"{summary.calls:,}", f"{summary.per_second:,.1f}", *times, errors or "none")],
    )
