"""`samesay dump`."""

import gzip
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from samesay import InvalidArgumentError
from samesay_cli.connection import CollectionOption, DataOption, ServerOption, connect
from samesay_cli.output import JsonOption, print_outcome
from samesay_files.dumps import Dump
from samesay_files.tables import SPREADSHEETS, format_suffix
from samesay_files.writing import check_writable, replacing


def dump(
    collection: CollectionOption,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Gzipped if it ends in .gz. [default: print it]")
    ] = None,
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
) -> None:
    """Write a whole collection, with its settings and tuning. `import` restores it."""
    if out:
        if format_suffix(out) in SPREADSHEETS:  # which may well be the sheet that was imported
            raise InvalidArgumentError(f"a dump is JSON Lines, so end {out} in .jsonl or .jsonl.gz")
        check_writable(out)
    with connect(server, data) as client:
        whole = Dump.of(client.collection(collection))
    if not out:
        sys.stdout.writelines(whole.lines())
        return
    opener = gzip.open if out.suffix.lower() == ".gz" else open
    with replacing(out) as new, opener(new, "wb") as file:
        file.writelines(line.encode() for line in whole.lines())
    count = len(whole.entries)
    print_outcome(as_json, f"Wrote {count:,} entries to {out}.", out=str(out), entries=count)
