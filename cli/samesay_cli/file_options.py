"""The flags that every command which reads or writes a user's file takes."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from samesay_files.options import FileOptions, Quoting

EncodingOption = Annotated[str, Option(metavar="NAME", help="Such as utf-8, gbk or big5.")]
ResultsOption = Annotated[
    Path | None, Option(metavar="FILE", help="Write the results: .csv, .xlsx or .jsonl.")
]

_FLAGS = {
    "column": Annotated[
        list[str] | None,
        Option(metavar="FIELD=NAME", help="A field's column, by name or number: text=Title."),
    ],
    "no_header": Annotated[bool, Option("--no-header", help="The first row is data.")],
    "skip_blank": Annotated[bool, Option("--skip-blank", help="Leave out rows with no text.")],
    "separator": Annotated[str, Option(metavar="CHAR|tab|none", help="Between cells.")],
    "quoting": Annotated[Quoting, Option(help='Whether a " may enclose a cell, as in CSV.')],
    "encoding": EncodingOption,
    "sheet": Annotated[str, Option(metavar="NAME", help="Of a workbook.")],
}


def with_file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turns a command's parameter `reading` into one flag for each field of FileOptions."""
    own, shared = inspect.signature(command), inspect.signature(FileOptions).parameters

    @functools.wraps(command)
    def run(**given: Any) -> None:
        command(reading=FileOptions(**{name: given.pop(name) for name in shared}), **given)

    parameters = [p for p in own.parameters.values() if p.name != "reading"]
    parameters += [p.replace(annotation=_FLAGS[p.name]) for p in shared.values()]
    run.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
