"""`samesay tune`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from samesay_cli.connection import CollectionOption, DataOption, ServerOption, connect
from samesay_cli.file_options import with_file_options
from samesay_cli.output import JsonOption, percent, print_json, print_table
from samesay_files.labelled import read_queries
from samesay_files.options import DETECT, FileOptions


@with_file_options
def tune(
    collection: CollectionOption,
    queries: Annotated[
        Path | None, Option(metavar="FILE", help="Labelled queries: text and relevant.")
    ] = None,
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
    reading: FileOptions = DETECT,
) -> None:
    """Fit `auto` to a collection's variants and feedback, and to any labelled queries."""
    labelled = read_queries(queries, reading) if queries else []
    with connect(server, data) as client:
        report = client.collection(collection).tune(labelled)
    if as_json:
        print_json(report)
        return
    if report.before and report.after:
        print_table(
            (
                f"held out, of {report.examples:,}",
                "P@1",
                "precision",
                "coverage",
                "ECE",
                "log loss",
            ),
            [
                (
                    name,
                    *map(percent, (f.p_at_1, f.precision, f.coverage, f.calibration_error)),
                    f"{f.log_loss:.3f}",
                )
                for name, f in (("before", report.before), ("after", report.after))
            ],
        )
    print(report.note)
