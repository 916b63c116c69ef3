"""`samesay collections`."""

from typing import Annotated

import typer

from samesay_cli.connection import DataOption, ServerOption, connect
from samesay_cli.consent import YesOption, confirm
from samesay_cli.output import JsonOption, print_fields, print_json, print_outcome, print_table

collections = typer.Typer(
    help="List, describe and delete collections.", no_args_is_help=True, rich_markup_mode=None
)

NameArgument = Annotated[str, typer.Argument(help="The collection's name.")]


@collections.command("list")
def list_(
    as_json: JsonOption = False, server: ServerOption = None, data: DataOption = None
) -> None:
    """List the collections."""
    with connect(server, data) as client:
        infos = client.list_collections()
    for info in infos if as_json else ():
        print_json(info)
    if not as_json:
        rows = [(own.name, f"{own.entry_count:,}", own.language, own.encoder) for own in infos]
        print_table(("collection", "entries", "language", "encoder"), rows)


@collections.command()
def describe(
    name: NameArgument,
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
) -> None:
    """Show a collection's size and settings."""
    with connect(server, data) as client:
        (print_json if as_json else print_fields)(client.collection(name).info())


@collections.command()
def delete(
    name: NameArgument,
    yes: YesOption = False,
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
) -> None:
    """Delete a collection and all its entries."""
    with connect(server, data) as client:
        count = client.collection(name).count()
        confirm(f"delete {name} and its {count:,} entries", yes)
        client.delete_collection(name)
    print_outcome(
        as_json, f"Deleted {name} and its {count:,} entries.", deleted=name, entries=count
    )
