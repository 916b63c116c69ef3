"""`samesay import`."""

import functools
import json
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import samesay
from samesay.checks import check_choice, check_name
from samesay_cli.connection import CollectionOption, DataOption, ServerOption, connect, has_server
from samesay_cli.files.dumps import Dump, read_dump
from samesay_cli.files.entries import LAYOUT, entries_of
from samesay_cli.files.options import DETECT, FileOptions, with_file_options
from samesay_cli.files.tables import read_table
from samesay_cli.output import JsonOption, plain, print_json
from samesay_cli.tasks import upload
from samesay_server.models.roles import ENCODER_ROLES

_json = functools.partial(json.dumps, sort_keys=True)


@with_file_options
def import_(
    file: Annotated[Path, Argument(help="Excel, CSV, TSV, JSON, JSON Lines, lines, or a dump.")],
    collection: CollectionOption,
    language: Annotated[
        str, Option(metavar="multilingual|en", help="For a new collection. [default: multilingual]")
    ] = "",
    sync: Annotated[bool, Option("--sync", help="Also delete what the file lacks.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would change.")] = False,
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
    reading: FileOptions = DETECT,
) -> None:
    """Load a file of questions into a collection, which is made if it is new."""
    start = time.monotonic()
    check_name(collection, "--collection")
    check_choice(language, "--language", list(ENCODER_ROLES))
    dump = read_dump(file)
    entries, report = (dump.entries, {"read_as": ["a dump"]}) if dump else _read(file, reading)
    if not as_json:
        _show_reading(file, report, entries)
    is_offline = dry_run and not has_server(server, data)
    with nullcontext() if is_offline else connect(server, data, create=True) as client:
        language = language or (dump.language if dump else "")
        faq = _existing(client, collection, language) if client else None
        stored = {} if not faq else _stored(faq, entries, sync)
        changed = [entry for entry in entries if not _is_same(entry, stored.get(entry.id))]
        gone = list(stored.keys() - {entry.id for entry in entries})
        added = sum(entry.id not in stored for entry in changed)
        report |= {"entries": len(entries), "added": added, "changed": len(changed) - added}
        report |= {"deleted": len(gone), "dry_run": dry_run}
        if client and not dry_run:
            faq = _prepared(client, faq, collection, language, dump)
            upload(faq, changed)
            if gone:
                faq.delete(gone)
            if dump:
                faq.set_tuning(dump.tuning)
            report["count"] = faq.count()
    if as_json:
        print_json(report | ({"first": entries[:3]} if dry_run else {}))
        return
    counts = ", ".join(f"{report[key]:,} {key}" for key in ("added", "changed", "deleted"))
    if dry_run:
        print(f"Would import {len(entries):,} entries: {counts}. Nothing was written.")
    else:
        print(
            f"Imported {len(entries):,} entries in {time.monotonic() - start:.1f} s ({counts}); "
            f"{collection} now has {report['count']:,}."
        )


def _read(file: Path, reading: FileOptions) -> tuple[list[samesay.Entry], dict[str, Any]]:
    table = read_table(file, LAYOUT, reading)
    columns = {name: own if name == "variants" else own[:1] for name, own in table.columns.items()}
    entries = entries_of(table)
    if keys := list(dict.fromkeys(key for entry in entries for key in entry.metadata)):
        columns["metadata"] = keys[:20]
    return entries, {"read_as": table.notes, "columns": columns}


def _show_reading(file: Path, report: dict[str, Any], entries: list[samesay.Entry]) -> None:
    print(plain(f"{file}: {', '.join(report['read_as'])}"))
    for name, columns in report.get("columns", {}).items():
        example = getattr(entries[0], name) or ""
        print(
            plain(f"  {name:9} <- {plain(', '.join(columns), 40):20} {example}", 120).rstrip(),
            flush=True,
        )


def _existing(client: samesay.Client, name: str, language: str) -> samesay.Collection | None:
    try:
        made_as = client.collection(name).info().language
    except samesay.NotFoundError:
        return None
    if language not in ("", made_as):
        raise samesay.InvalidArgumentError(
            f"the language is {language}, but {name} was made as {made_as}"
        )
    return client.collection(name)


def _stored(
    faq: samesay.Collection, entries: list[samesay.Entry], sync: bool
) -> dict[str, samesay.Entry]:
    found = faq.entries() if sync else faq.get(entry.id for entry in entries)
    return {entry.id: entry for entry in found}


def _is_same(entry: samesay.Entry, stored: samesay.Entry | None) -> bool:
    """Metadata is also compared as JSON, since 1 and True are equal."""
    return entry == stored and _json(entry.metadata) == _json(stored.metadata)


def _prepared(
    client: samesay.Client,
    faq: samesay.Collection | None,
    name: str,
    language: str,
    dump: Dump | None,
) -> samesay.Collection:
    settings = dump.settings if dump else {}
    if not faq:
        return client.create_collection(name, language, **settings)
    if settings:
        faq.update(**settings)
    return faq
