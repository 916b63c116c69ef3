"""Prints results. Users' text is shown as text, never as markup or terminal codes."""

import dataclasses
import json
import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from samesay_files.showing import plain

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_HEADINGS = {
    "f1": "F1",
    "auc": "AUC",
    "spearman": "Spearman",
    "mrr": "MRR",
    "per_second": "a second",
}
_HEADINGS |= {f"p_at_{k}": f"P@{k}" for k in (1, 3, 5)}
_SECONDS_BETWEEN_LINES = 10


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, default=dataclasses.asdict))


def print_outcome(as_json: bool, sentence: str, **fields: object) -> None:
    print_json(fields) if as_json else print(plain(sentence))


def print_fields(value: Any) -> None:
    for name, own in dataclasses.asdict(value).items():
        print(plain(f"{name:12} {own}", 120))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column is set left, and the others right."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *others in lines:
        print(first.ljust(widths[0]), *map(str.rjust, others, widths[1:], strict=True), sep="  ")


def print_figures(title: str, rows: Mapping[str, Mapping[str, float | None]]) -> None:
    """Named rows of the same shares, as percentages."""
    keys = list(next(iter(rows.values())))
    header = title, *(_HEADINGS.get(key, key) for key in keys)
    print_table(
        header, [(name, *(_shown(key, row[key]) for key in keys)) for name, row in rows.items()]
    )


def _shown(key: str, figure: float | None) -> str:
    return f"{figure:,.0f}" if key == "per_second" else percent(figure)


def show_export_progress() -> None:
    logging.basicConfig(format="%(message)s")
    for package in ("samesay_export", "samesay_training"):
        logging.getLogger(package).setLevel(logging.INFO)


@contextmanager
def progress_bar(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function that shows how much is done: a bar, or in a log a line now and then."""
    if total <= 1 or not sys.stderr.isatty():
        yield _occasional_lines(description, total)
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(description, total=total)
        yield lambda done: progress.update(task, completed=done)


def _occasional_lines(description: str, total: int) -> Callable[[int], None]:
    last = time.monotonic()

    def show(done: int) -> None:
        nonlocal last
        if time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            print(f"{description}: {min(done, total):,} of {total:,}", file=sys.stderr)
            last = time.monotonic()

    return show


def in_parts[T](items: Sequence[T], size: int, description: str) -> Iterator[Sequence[T]]:
    """Parts of `items`, with a progress bar."""
    with progress_bar(description, len(items)) as show:
        for start in range(0, len(items), size):
            yield items[start : start + size]
            show(start + size)
