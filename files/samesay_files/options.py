"""The options that settle how a file is read. docs/files.md gives each one's flag."""

from dataclasses import dataclass
from typing import Literal

Quoting = Literal["auto", "csv", "none"]


@dataclass(frozen=True)
class FileOptions:
    column: list[str] | None = None  # each is FIELD=NAME
    no_header: bool = False
    skip_blank: bool = False
    separator: str = ""
    quoting: Quoting = "auto"
    encoding: str = ""
    sheet: str = ""


DETECT = FileOptions()
