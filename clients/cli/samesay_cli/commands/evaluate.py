"""`samesay evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import samesay
from samesay_cli.connection import DataOption, ServerOption, connect_or_scratch
from samesay_cli.evaluation import measure
from samesay_cli.output import JsonOption, print_json, print_table
from samesay_cli.tasks import Task

_METHODS = ["auto", "bm25", "embedding", "sotm"]


def evaluate(
    folder: Annotated[
        Path, Argument(metavar="TASK_FOLDER", help="Holds entries.jsonl and queries.jsonl.")
    ],
    method: Annotated[
        list[str] | None, Option(metavar="M", help="May be repeated. [default: all]")
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="N", min=1, help="Use the first N answerable queries.")
    ] = None,
    language: Annotated[
        str, Option(metavar="multilingual|en", help="[default: en if the script is Latin]")
    ] = "",
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
) -> None:
    """Measure each method's accuracy and latency on labelled queries."""
    task = Task.read(folder)
    queries = [query for query in task.queries if query.relevant][:limit]
    if not queries:
        raise samesay.InvalidArgumentError(f"no query in {folder} names a relevant entry")
    language = language or task.language
    with connect_or_scratch(server, data) as client, task.loaded(client, language) as collection:
        figures = {name: measure(collection, queries, name) for name in method or _METHODS}
    if as_json:
        sizes = {"entries": len(task.entries), "queries": len(queries)}
        print_json({"task": task.name, "language": language, **sizes, "methods": figures})
        return
    print(f"{task.name}: {len(task.entries):,} entries, {len(queries):,} queries, {language}")
    print_table(
        ("method", "P@1", "P@3", "P@5", "MRR", "median ms", "p95 ms"),
        (
            (
                name,
                *(f"{100 * row[key]:.1f}" for key in ("p_at_1", "p_at_3", "p_at_5", "mrr")),
                *(f"{row[key]:.1f}" for key in ("median_ms", "p95_ms")),
            )
            for name, row in figures.items()
        ),
    )
