"""Prints results. Users' text is shown as text, never as markup or terminal codes."""

import dataclasses
import json
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, TypeVar

import typer

T = TypeVar("T")

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]+")


def plain(text: str, width: int | None = None) -> str:
    """On one line, and no longer than `width`."""
    text = _CONTROLS.sub(" ", text)
    return text if width is None or len(text) <= width else text[: width - 1] + "…"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, default=dataclasses.asdict))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column is set left, and the others right."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *others in lines:
        print(first.ljust(widths[0]), *map(str.rjust, others, widths[1:]), sep="  ")


def show_export_progress() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("samesay_export").setLevel(logging.INFO)


def in_parts(items: Sequence[T], size: int, description: str) -> Iterator[Sequence[T]]:
    """Parts of `items`, with a progress bar if standard error is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task(description, total=len(items))
        for start in range(0, len(items), size):
            yield items[start : start + size]
            progress.advance(task, size)
