"""The options that settle how a file is read, which every command that reads one takes."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

from typer import Option

EncodingOption = Annotated[str, Option(metavar="NAME", help="Such as utf-8, gbk or big5.")]


@dataclasses.dataclass(frozen=True)
class FileOptions:
    column: Annotated[
        list[str] | None,
        Option(metavar="FIELD=NAME", help="A field's column, by name or number: text=Title."),
    ] = None
    no_header: Annotated[bool, Option("--no-header", help="The first row is data.")] = False
    skip_blank: Annotated[bool, Option("--skip-blank", help="Leave out rows with no text.")] = False
    separator: Annotated[str, Option(metavar="CHAR|tab|none", help="Between cells.")] = ""
    quoting: Annotated[
        Literal["auto", "csv", "none"], Option(help='Whether a " may enclose a cell, as in CSV.')
    ] = "auto"
    encoding: EncodingOption = ""
    sheet: Annotated[str, Option(metavar="NAME", help="Of a workbook.")] = ""


DETECT = FileOptions()


def with_file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turns a command's parameter `reading` into one option for each field."""
    own, shared = inspect.signature(command), inspect.signature(FileOptions).parameters

    @functools.wraps(command)
    def run(**given: Any) -> None:
        command(reading=FileOptions(**{name: given.pop(name) for name in shared}), **given)

    parameters = [p for p in own.parameters.values() if p.name != "reading"] + [*shared.values()]
    run.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
