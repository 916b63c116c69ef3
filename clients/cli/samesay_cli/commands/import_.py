"""`samesay import`."""

import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import samesay
from samesay_cli.connection import CollectionOption, DataOption, ServerOption, connect
from samesay_cli.entry_files import read_entries
from samesay_cli.tasks import upload


def import_(
    file: Annotated[Path, Argument(help="UTF-8 CSV or JSON Lines, which may be gzipped.")],
    collection: CollectionOption,
    language: Annotated[
        str | None,
        Option(metavar="multilingual|en", help="For a new collection. [default: multilingual]"),
    ] = None,
    server: ServerOption = None,
    data: DataOption = None,
) -> None:
    """Load a file of questions into a collection, which is made if it is new."""
    start = time.monotonic()
    entries = read_entries(file)
    with connect(server, data, create=True) as client:
        faq = client.collection(collection)
        try:
            existing = faq.info().language
        except samesay.NotFoundError:
            client.create_collection(collection, language or "multilingual")
        else:
            if language not in (None, existing):
                raise samesay.InvalidArgumentError(
                    f"--language is {language}, but {collection} was made as {existing}"
                )
        upload(faq, entries)
        print(
            f"Imported {len(entries):,} entries in {time.monotonic() - start:.1f} s; "
            f"{collection} now has {faq.count():,}."
        )
