"""`samesay dump`."""

import gzip
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from samesay import InvalidArgumentError
from samesay_cli.connection import CollectionOption, DataOption, ServerOption, connect
from samesay_cli.output import JsonOption, print_outcome
from samesay_files.dumps import Dump, read_dump
from samesay_files.sheets import SheetFormat, sheet_of
from samesay_files.tables import SPREADSHEETS, format_suffix
from samesay_files.writing import check_writable, replacing

_SHEETS: dict[str, SheetFormat] = {".xlsx": "xlsx", ".csv": "csv"}
_ONLY_ENTRIES = "A sheet holds no settings, tuning or feedback, so for a backup write .jsonl."


def dump(
    collection: CollectionOption,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE", help=".jsonl, .jsonl.gz, or a sheet: .xlsx, .csv. [default: print it]"
        ),
    ] = None,
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
) -> None:
    """Write a whole collection, or only its entries as a sheet. `import` reads either back."""
    sheet_format = _checked_format(out) if out else None
    with connect(server, data) as client:
        faq = client.collection(collection)
        whole = None if sheet_format else Dump.of(faq)
        entries = whole.entries if whole else faq.entries()
    lines = whole.lines() if whole else ()
    if not out:
        sys.stdout.writelines(lines)
        return
    parts = [sheet_of(entries, sheet_format)] if sheet_format else map(str.encode, lines)
    opener = gzip.open if out.suffix.lower() == ".gz" else open
    with replacing(out) as new, opener(new, "wb") as file:
        file.writelines(parts)
    print_outcome(
        as_json, f"Wrote {len(entries):,} entries to {out}.", out=str(out), entries=len(entries)
    )
    if sheet_format:
        print(_ONLY_ENTRIES, file=sys.stderr)


def _checked_format(out: Path) -> SheetFormat | None:
    """None for a whole dump."""
    check_writable(out)
    if (suffix := format_suffix(out)) not in SPREADSHEETS:
        return None
    if suffix not in _SHEETS:
        raise InvalidArgumentError(f"end {out} in .xlsx or .csv for a sheet, or else in .jsonl")
    if out.is_file() and read_dump(out):  # older versions wrote a dump under any name
        raise InvalidArgumentError(
            f"{out} is a whole dump, which a sheet would replace. {_ONLY_ENTRIES}"
        )
    return _SHEETS[suffix]
