"""`samesay duplicates`."""

from typing import Annotated

from typer import Option

from samesay_cli.connection import CollectionOption, DataOption, ServerOption, connect
from samesay_cli.output import JsonOption, plain, print_json


def duplicates(
    collection: CollectionOption,
    threshold: Annotated[
        float | None, Option(metavar="SCORE", help="From 0.5 to 1. [default: 0.93]")
    ] = None,
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
) -> None:
    """List the groups of entries that say the same."""
    with connect(server, data) as client:
        groups = client.collection(collection).duplicates(threshold)
    for group in groups:
        if as_json:
            print_json(group)
            continue
        print(f"{group.score:.2f}")
        for entry_id, text in zip(group.ids, group.texts, strict=True):
            print(plain(f"  [{entry_id}] {text}", 120))
    if not as_json:
        print(f"Groups: {len(groups):,}. Entries in them: {sum(len(g.ids) for g in groups):,}.")
