"""`samesay evaluate`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import samesay
from samesay.checks import quote
from samesay_cli.connection import DataOption, ServerOption, connect, connect_or_scratch
from samesay_cli.file_options import with_file_options
from samesay_cli.output import JsonOption, print_figures, print_json
from samesay_cli.tasks import Task, task_files
from samesay_files.labelled import read_pairs, read_queries
from samesay_files.options import DETECT, FileOptions
from samesay_files.writing import check_writable, replacing

_METHODS = ["auto", "bm25", "embedding", "sotm", "ssf"]


@with_file_options
def evaluate(
    folder: Annotated[
        Path | None,
        Argument(metavar="[TASK_FOLDER]", help="Holds entries.jsonl and queries.jsonl."),
    ] = None,
    collection: Annotated[
        str | None, Option(metavar="NAME", help="A stored collection, in place of a folder.")
    ] = None,
    queries: Annotated[
        Path | None, Option(metavar="FILE", help="Its labelled queries: text and relevant.")
    ] = None,
    pairs: Annotated[
        Path | None, Option(metavar="FILE", help="Labelled pairs, to measure similarity methods.")
    ] = None,
    model: Annotated[str, Option(metavar="NAME", help="For pairs: a registered model.")] = "",
    threshold: Annotated[
        float | None, Option(metavar="SCORE", help="For pairs: the least score that means same.")
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(
            metavar="M", help="May be repeated. [default: all for a folder, or else the default]"
        ),
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="N", min=1, help="Stop after N answerable queries, or pairs.")
    ] = None,
    language: Annotated[
        str,
        Option(
            metavar="multilingual|en", help="For a folder. [default: en if it is in Latin script]"
        ),
    ] = "",
    html: Annotated[Path | None, Option(metavar="FILE", help="Also write a web page.")] = None,
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
    reading: FileOptions = DETECT,
) -> None:
    """Measure accuracy, decisions and latency on labelled queries, or scores on labelled pairs."""
    if pairs:
        if folder or collection or queries or language or html:
            raise samesay.InvalidArgumentError("--pairs takes no task, collection or --html")
        from samesay_cli.pair_evaluation import measure_pairs

        scored = read_pairs(pairs, reading, graded=True)[:limit]
        with connect_or_scratch(server, data) as client:
            figures = {
                m: measure_pairs(client, scored, m, model, threshold)
                for m in method or ["embedding"]
            }
        if as_json:
            print_json({"pairs": len(scored), "methods": figures})
        else:
            print_figures(f"{len(scored):,} pairs", figures)
        return
    if model or threshold is not None:
        raise samesay.InvalidArgumentError("--model and --threshold are for --pairs")
    from samesay_cli.evaluation import first_answerable
    from samesay_cli.report import html_report, print_report

    if html:
        check_writable(html, queries, *(task_files(folder) if folder else ()))
    if folder and not (collection or queries):
        task = Task.read(folder, reading)
        name, labelled, methods = task.name, task.queries, method or _METHODS
        opened = _task_collection(task, language, server, data)
    elif collection and queries and not (folder or language):
        name, labelled, methods = collection, read_queries(queries, reading), method or ["auto"]
        opened = _stored_collection(collection, server, data)
    else:
        raise samesay.InvalidArgumentError(
            "give a TASK_FOLDER, or --collection and --queries, or --pairs"
        )
    with opened as faq:
        report = {"task": name, **_report(faq, first_answerable(labelled, limit), methods)}
    if html:
        with replacing(html) as new:
            new.write_text(html_report(report), encoding="utf-8")
    (print_json if as_json else print_report)(report)


def _report(
    faq: samesay.Collection, queries: list[samesay.LabelledQuery], methods: list[str]
) -> dict[str, Any]:
    from samesay_cli.evaluation import measure

    info = faq.info()
    ids = list(dict.fromkeys(entry_id for query in queries for entry_id in query.relevant))
    texts = {entry.id: entry.text for entry in faq.get(ids)}
    if unknown := [entry_id for entry_id in ids if entry_id not in texts]:
        raise samesay.InvalidArgumentError(
            f"the queries name {len(unknown):,} unknown ids, such as {quote(unknown[0])}; "
            "leave relevant empty where nothing should match"
        )
    return {
        "language": info.language,
        "entries": info.entry_count,
        "queries": len(queries),
        "unanswerable": sum(not query.relevant for query in queries),
        "methods": {method: measure(faq, queries, method, texts) for method in methods},
    }


@contextmanager
def _task_collection(
    task: Task, language: str, server: str | None, data: Path | None
) -> Iterator[samesay.Collection]:
    with connect_or_scratch(server, data) as client, task.loaded(client, language) as faq:
        yield faq


@contextmanager
def _stored_collection(
    name: str, server: str | None, data: Path | None
) -> Iterator[samesay.Collection]:
    with connect(server, data) as client:
        yield client.collection(name)
