"""`samesay collections`."""

from typing import Annotated

import typer

from samesay import InvalidArgumentError
from samesay_cli.connection import DataOption, ServerOption, connect
from samesay_cli.consent import YesOption, confirm
from samesay_cli.filters import WhereOption, read_filter
from samesay_cli.output import JsonOption, print_fields, print_json, print_outcome, print_table
from samesay_files.showing import plain

collections = typer.Typer(
    help="List, describe and delete collections and their entries.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

NameArgument = Annotated[str, typer.Argument(help="The collection's name.")]
SearchOption = Annotated[
    str, typer.Option(metavar="TEXT", help="Only entries that contain this, in any case.")
]

_WIDTH = 100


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


@collections.command()
def entries(
    name: NameArgument,
    where: WhereOption = None,
    search: SearchOption = "",
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
) -> None:
    """List a collection's entries."""
    wanted = read_filter(where)
    with connect(server, data) as client:
        found = client.collection(name).entries(where=wanted, search=search)
    for entry in found:
        print_json(entry) if as_json else print(plain(f"[{entry.id}] {plain(entry.text, _WIDTH)}"))


@collections.command()
def count(
    name: NameArgument,
    where: WhereOption = None,
    search: SearchOption = "",
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
) -> None:
    """Count a collection's entries."""
    wanted = read_filter(where)
    with connect(server, data) as client:
        total = client.collection(name).count(wanted, search=search)
    print_outcome(as_json, str(total), entries=total)


@collections.command()
def delete_entries(
    name: NameArgument,
    where: WhereOption,
    yes: YesOption = False,
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
) -> None:
    """Delete the entries that pass a filter."""
    if not (wanted := read_filter(where)):
        raise InvalidArgumentError("--where is empty, so nothing was deleted")
    deleted = 0
    with connect(server, data) as client:
        faq = client.collection(name)
        if passing := faq.count(wanted):
            confirm(f"delete {passing:,} of the {faq.count():,} entries of {name}", yes)
            deleted = faq.delete(where=wanted)
    print_outcome(as_json, f"Deleted {deleted:,} of the entries of {name}.", deleted=deleted)
