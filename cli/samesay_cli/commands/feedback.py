"""`samesay feedback`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from samesay import Feedback, InvalidArgumentError
from samesay.checks import quote
from samesay_cli.connection import CollectionOption, DataOption, ServerOption, connect
from samesay_cli.file_options import with_file_options
from samesay_cli.output import JsonOption, print_json, print_outcome
from samesay_files.labelled import read_feedback
from samesay_files.options import DETECT, FileOptions
from samesay_files.showing import plain


@with_file_options
def feedback(
    collection: CollectionOption,
    file: Annotated[
        Path | None,
        Option("--file", metavar="FILE", help="A text a row, with right, wrong or none."),
    ] = None,
    undo: Annotated[
        list[str] | None, Option(metavar="ID", help="Remove a label, by its id in the list.")
    ] = None,
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
    reading: FileOptions = DETECT,
) -> None:
    """Say which entries are right or wrong for some texts. With no options, list the labels."""
    if file and undo:
        raise InvalidArgumentError("give --file or --undo, not both")
    labels = read_feedback(file, reading) if file else []
    with connect(server, data) as client:
        faq = client.collection(collection)
        if undo:
            count = faq.undo_feedback(undo)
            print_outcome(as_json, f"Removed {count:,} of {len(undo):,} labels.", removed=count)
        elif file:
            named = {label.entry_id for label in labels} - {""}
            stored = {"", *(entry.id for entry in faq.get(named))}
            if unknown := [own for own in labels if own.entry_id not in stored]:
                raise InvalidArgumentError(
                    f"{file}: {quote(unknown[0].entry_id)}, in the row of "
                    f"{quote(unknown[0].text)}, is not an entry's id. Nothing was stored"
                )
            count = len(set(faq.add_feedback(labels)))
            print_outcome(as_json, f"Stored {count:,} labels.", stored=count)
        else:
            for label in faq.list_feedback():
                _show(label, as_json)


def _show(label: Feedback, as_json: bool) -> None:
    time = label.create_time.isoformat(timespec="seconds") if label.create_time else ""
    if as_json:
        print_json(asdict(label) | {"create_time": time})
    else:
        entry = f"[{label.entry_id}] " if label.entry_id else ""
        print(plain(f"{label.id}  {time[:10]}  {label.verdict:5}  {entry}{label.text}", 160))
