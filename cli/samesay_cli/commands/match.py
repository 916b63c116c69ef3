"""`samesay match`."""

import dataclasses
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import samesay
from samesay import limits
from samesay_cli.connection import CollectionOption, DataOption, ServerOption, connect
from samesay_cli.file_options import ResultsOption, with_file_options
from samesay_cli.filters import WhereOption, read_filter
from samesay_cli.output import JsonOption, in_parts, print_json, print_outcome
from samesay_files.columns import HIT_COLUMNS
from samesay_files.options import DETECT, FileOptions
from samesay_files.results import check_results_file, write_results
from samesay_files.showing import plain

_WIDTH = 100
_TEXTS_PER_STEP = 1_000


@with_file_options
def match(
    collection: CollectionOption,
    texts: Annotated[
        list[str] | None, Argument(metavar="[TEXT]...", help="One or more questions.")
    ] = None,
    file: Annotated[
        Path | None, Option("--file", metavar="QUERIES", help="Or a file of them.")
    ] = None,
    out: ResultsOption = None,
    method: Annotated[str, Option(metavar="auto|bm25|embedding|sotm|ssf")] = "auto",
    top_k: Annotated[
        int | None, Option(metavar="K", help="The most hits. [default: 5, or 1 with --out]")
    ] = None,
    where: WhereOption = None,
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
    reading: FileOptions = DETECT,
) -> None:
    """Find the entries that say the same as each text."""
    if bool(texts) == bool(file):
        raise samesay.InvalidArgumentError("give one or more texts, or else --file")
    if out:
        check_results_file(out, file)
    rows = [(text, dict[str, Any]()) for text in texts or ()]
    if file:
        from samesay_files.labelled import read_texts  # slow to load

        rows = read_texts(file, reading)
    top_k = top_k if top_k is not None else 1 if out else limits.DEFAULT_TOP_K
    asked, wanted, results = [text for text, _ in rows], read_filter(where), []
    with connect(server, data) as client:
        for part in in_parts(asked, _TEXTS_PER_STEP, "Matching"):
            results += client.collection(collection).match_many(part, top_k, method, wanted)
    from samesay.notes import log_note  # it loads protobuf, which would delay the engine's start

    for note in dict.fromkeys(result.note for result in results):
        log_note(collection, note)
    if out:
        _write(out, rows, results)
        counts = Counter(result.decision for result in results)
        summary = ", ".join(f"{count:,} {decision}" for decision, count in counts.most_common())
        print_outcome(as_json, f"Wrote {out}: {summary}.", out=str(out), decisions=counts)
        return
    for text, result in zip(asked, results, strict=True):
        if as_json:
            print_json({"text": text, **dataclasses.asdict(result)})
        else:
            _show(text, result)


def _write(
    out: Path, rows: list[tuple[str, dict[str, Any]]], results: list[samesay.Result]
) -> None:
    """A row for each query, with the file's own columns last."""
    lines, own_columns = [], dict[str, None]()
    for (text, others), result in zip(rows, results, strict=True):
        line: dict[str, Any] = {"query": text, "decision": result.decision}
        for rank, hit in enumerate(result.hits, 1):
            values = hit.id, round(hit.score, 4), hit.text, hit.answer, "; ".join(hit.reasons)
            line |= zip(_hit_columns(rank), values, strict=True)
        others = {f"query {name}": value for name, value in others.items()}
        own_columns |= dict.fromkeys(others)
        lines.append(line | others)
    ranks = range(1, max(1, *(len(result.hits) for result in results)) + 1)
    hit_columns = [name for rank in ranks for name in _hit_columns(rank)]
    write_results(out, ["query", "decision", *hit_columns, *own_columns], lines)


def _hit_columns(rank: int) -> list[str]:
    return [name if rank == 1 else f"{name} {rank}" for name in HIT_COLUMNS]


def _show(text: str, result: samesay.Result) -> None:
    print(f"{plain(text, _WIDTH)}  ->  {result.decision}")
    for hit in result.hits:
        reasons = f"  ({'; '.join(hit.reasons)})" if hit.reasons else ""
        print(plain(f"  {hit.score:.2f}  [{hit.id}] {plain(hit.text, _WIDTH)}{reasons}"))
        if hit is result.hits[0] and hit.answer and result.decision == "match":
            print(f"        {plain(hit.answer, _WIDTH)}")
    if result.truncated:
        print("  The text is longer than the model takes, so it read only the start.")
