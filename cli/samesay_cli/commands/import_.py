"""`samesay import`."""

import sys
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import samesay
from samesay.checks import check_choice, check_name
from samesay_cli.connection import CollectionOption, DataOption, ServerOption, connect, has_server
from samesay_cli.consent import YesOption, confirm
from samesay_cli.file_options import with_file_options
from samesay_cli.output import JsonOption, print_json
from samesay_cli.synonyms import joined_groups
from samesay_cli.tasks import upload
from samesay_files.changes import ImportPlan, repeated_questions, with_kept_fields
from samesay_files.dumps import Dump
from samesay_files.importing import Source, read_source
from samesay_files.options import DETECT, FileOptions
from samesay_files.showing import plain, print_notes
from samesay_server.models.roles import ENCODER_ROLES

_ROWS_SHOWN = 20  # of each kind of change


@with_file_options
def import_(
    file: Annotated[
        Path, Argument(help="Excel, CSV, JSON, YAML, Markdown, text or a dump; - is stdin.")
    ],
    collection: CollectionOption,
    language: Annotated[
        str, Option(metavar="multilingual|en", help="For a new collection. [default: multilingual]")
    ] = "",
    sync: Annotated[
        bool, Option("--sync", help="Also delete what the file lacks, and use a dump's settings.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="List what would change.")] = False,
    yes: YesOption = False,
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
    reading: FileOptions = DETECT,
) -> None:
    """Load a file of questions into a collection, which is made if it is new."""
    start = time.monotonic()
    check_name(collection, "--collection")
    check_choice(language, "--language", list(ENCODER_ROLES))
    if file == Path("-"):
        source = read_source("stdin", sys.stdin.buffer.read(), reading)
    else:
        source = read_source(str(file), file.read_bytes(), reading)
    entries, dump, report = source.entries, source.dump, source.reading()
    if not as_json:
        _show_reading(file, source, report)
    if repeated := repeated_questions(entries):
        report["same_question"] = repeated
        print_notes(_note_on(repeated))
    is_offline = dry_run and not has_server(server, data)
    with nullcontext() if is_offline else connect(server, data, create=True) as client:
        language = language or (dump.language if dump else "")
        faq = _existing(client, collection, language) if client else None
        stored = _stored(faq, entries, sync) if faq else {}
        if source.table:
            entries = with_kept_fields(entries, stored, source.table, sync)
        changes = ImportPlan.between(stored, entries)
        loss = changes.heavy_loss(faq.count()) if faq else ""
        report |= {name: len(getattr(changes, name)) for name in ("added", "changed", "deleted")}
        report |= {"entries": len(entries), "dry_run": dry_run}
        if dump and faq:
            report["settings_replaced" if sync else "settings_kept"] = _other_settings(faq, dump)
        restored = dump if sync or not faq else None
        if client and not dry_run:
            if loss:
                confirm(f"{loss} (--dry-run lists them)", yes)
            faq = _prepared(client, faq, collection, language, restored)
            upload(faq, changes.added + [new for _, new in changes.changed])
            if changes.deleted:
                faq.delete(old.id for old in changes.deleted)
            if restored:
                faq.set_tuning(restored.tuning)
                if restored.feedback:
                    faq.add_feedback(restored.feedback)
            report["count"] = faq.count()
    if restored:
        print_notes(joined_groups(restored.settings.get("synonyms", [])))
    if dry_run:
        report |= {"needs_yes": bool(loss), "rows": list(changes.rows()), "first": entries[:3]}
    if as_json:
        print_json(report)
    else:
        _show_outcome(report, collection, time.monotonic() - start)


def _note_on(repeated: list[list[str]]) -> list[str]:
    shown = "; ".join(plain(", ".join(ids), 80) for ids in repeated[:_ROWS_SHOWN])
    return [
        f"Questions that have several entries with different answers: {len(repeated):,}. They get "
        f"`unsure` unless a filter leaves one answer. Their ids: {shown}"
    ]


def _show_reading(file: Path, source: Source, report: dict[str, Any]) -> None:
    lines = source.table.description() if source.table else [f"{file}: a dump"]
    if source.table and "metadata" in report["columns"].keys() - source.table.columns.keys():
        lines.append(plain(f"  metadata  <- {', '.join(report['columns']['metadata'])}", 120))
    print(*map(plain, lines), sep="\n", flush=True)


def _show_outcome(report: dict[str, Any], collection: str, seconds: float) -> None:
    for change in ("delete", "change", "add"):
        rows = [row for row in report.get("rows", ()) if row["change"] == change]
        for row in rows[:_ROWS_SHOWN]:
            names = f"  ({', '.join(row['fields'])})" if "fields" in row else ""
            print(plain(f"{change:6}  [{row['id']}] {row['text']}", 100) + names)
        if len(rows) > _ROWS_SHOWN:
            print(f"{change:6}  {len(rows) - _ROWS_SHOWN:,} more, which --json lists")
    counts = ", ".join(f"{report[key]:,} {key}" for key in ("added", "changed", "deleted"))
    if report["dry_run"]:
        print(f"Would import {report['entries']:,} entries: {counts}. Nothing was written.")
    else:
        print(
            f"Imported {report['entries']:,} entries in {seconds:.1f} s ({counts}); "
            f"{collection} now has {report['count']:,}."
        )
    if report.get("needs_yes"):
        print("Over a fifth of the entries would be lost, so that needs a yes, or --yes.")
    if names := ", ".join(report.get("settings_kept", ())):
        print(f"{collection} keeps its own {names}. With --sync, it would get the dump's.")
    if names := ", ".join(report.get("settings_replaced", ())):
        print(f"{'Would replace' if report['dry_run'] else 'Replaced'} {names} with the dump's.")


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


def _other_settings(faq: samesay.Collection, dump: Dump) -> list[str]:
    """The names of those in which the dump differs."""
    info = faq.info()
    names = [name for name, value in dump.settings.items() if getattr(info, name) != value]
    if dump.feedback and not _labels(dump.feedback) <= _labels(faq.list_feedback()):
        names.append("feedback")
    return names + ["tuning"] * (faq.get_tuning() != dump.tuning)


def _labels(feedback: list[samesay.Feedback]) -> set[tuple[str, ...]]:
    return {(label.text, label.verdict, label.entry_id) for label in feedback}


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
