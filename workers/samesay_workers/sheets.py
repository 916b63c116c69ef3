"""Reads and writes spreadsheets. Each task has a process of its own, which it puts limits on."""

import hashlib
import pickle
import resource
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from itertools import batched
from pathlib import Path
from typing import Any

from samesay import limits
from samesay.errors import InvalidArgumentError, ResourceExhaustedError
from samesay.types import Entry
from samesay_files import uploads
from samesay_files.changes import ImportPlan, repeated_questions, with_kept_fields
from samesay_files.sheets import sheet_of
from samesay_files.showing import plain
from samesay_workers import tasks
from samesay_workers.context import Context
from samesay_workers.revisions import RevisionName

_MEMORY_BYTES = 2**30
_CPU_SECONDS = 120
_ROWS_SHOWN = 100
_CHARACTERS_SHOWN = 1_000
_VARIANTS_SHOWN = 20


def read_sheet(context: Context, task: tasks.ReadSheet) -> tasks.SheetPlan:
    stored, state = _stored(context, task.revision)
    about: dict[str, Any] = {"is_workbook": uploads.is_workbook(task.content)}
    with _limited(f"{task.name} is too large to read; split it into smaller files"):
        try:
            return _plan(task, stored, state, about)
        except InvalidArgumentError as error:
            message, settings = uploads.without_options(str(error))
        if settings:  # the reader got as far as the cells, so the file is within the limits
            about["sheets"] = uploads.sheet_names(task.content) if about["is_workbook"] else []
            about["column_names"] = uploads.likely_columns(
                task.name, task.content, task.options, task.most_bytes
            )
    return tasks.SheetPlan(about | {"problem": {"message": message, "settings": settings}}, [])


def write_sheet(context: Context, task: tasks.WriteSheet) -> bytes:
    stored, _ = _stored(context, task.revision)
    with _limited("the collection is too large to download as a sheet; use `samesay dump`"):
        return sheet_of([stored[own] for own in sorted(stored)], task.format)


def _stored(context: Context, revision: RevisionName | None) -> tuple[dict[str, Entry], str]:
    """A collection's entries, and the token that changes with each write to it."""
    if not revision:
        return {}, ""
    view = context.views.get(revision)
    slots = dict.fromkeys(view.slots[view.live].tolist())
    return {entry.id: entry for entry in (view.entries[own] for own in slots)}, view.head.token


def _plan(
    task: tasks.ReadSheet, stored: dict[str, Entry], state: str, about: dict[str, Any]
) -> tasks.SheetPlan:
    source = uploads.read_upload(task.name, task.content, task.options, task.most_bytes)
    entries = source.entries
    if len(entries) > task.most_entries:
        raise InvalidArgumentError(
            f"{task.name} has {len(entries):,} entries; the limit is {task.most_entries:,}, so "
            "split it into smaller files"
        )
    if source.table:
        entries = with_kept_fields(entries, stored, source.table, task.sync)
    plan = ImportPlan.between(stored, entries)
    if not task.sync:
        plan.deleted = []
    token = hashlib.sha256(repr((state, task.name, task.options, task.sync)).encode())
    token.update(task.content)
    preview = {
        **about,
        **uploads.described(source),
        **_changes(plan),
        "sheets": uploads.sheet_names(task.content) if about["is_workbook"] else [],
        "entry_count": len(entries),
        "is_heavy_loss": bool(plan.heavy_loss(len(stored))),
        "preview_token": token.hexdigest(),
    }
    if task.wants_writes:
        return tasks.SheetPlan(preview, list(map(pickle.dumps, _writes(plan))))
    texts = {entry.id: entry.text for entry in source.entries}
    repeated = [_cut(texts[ids[0]]) for ids in repeated_questions(source.entries)[:_ROWS_SHOWN]]
    return tasks.SheetPlan(preview | {"repeated_questions": repeated}, [])


def _writes(plan: ImportPlan) -> Iterator[tasks.SheetWrite]:
    """Deletions come last, so an import that stops early has lost nothing."""
    upserts = [(new, old.etag) for old, new in plan.changed] + [(new, "") for new in plan.added]
    for part in batched(upserts, limits.BATCH_ITEMS, strict=False):
        yield tasks.SheetWrite([new for new, _ in part], {new.id: etag for new, etag in part})
    for deleted in batched(plan.deleted, limits.BATCH_ITEMS, strict=False):
        yield tasks.SheetWrite([], {old.id: old.etag for old in deleted})


def _changes(plan: ImportPlan) -> dict[str, Any]:
    changed = plan.changed[:_ROWS_SHOWN]
    firsts = {
        "added": [{"after": _brief(new)} for new in plan.added[:_ROWS_SHOWN]],
        "deleted": [{"before": _brief(old)} for old in plan.deleted[:_ROWS_SHOWN]],
        "changed": [
            {"before": _brief(old), "after": _brief(new), "fields": row["fields"]}
            for (old, new), row in zip(changed, ImportPlan(changed=changed).rows(), strict=True)
        ],
    }
    return {kind: {"count": len(getattr(plan, kind)), "first": own} for kind, own in firsts.items()}


def _brief(entry: Entry) -> dict[str, Any]:
    variants = list(map(_cut, entry.variants[:_VARIANTS_SHOWN]))
    cut = replace(entry, text=_cut(entry.text), answer=_cut(entry.answer), variants=variants)
    return asdict(cut)


def _cut(text: str) -> str:
    return text if len(text) <= _CHARACTERS_SHOWN else plain(text, _CHARACTERS_SHOWN)


@contextmanager
def _limited(refusal: str) -> Iterator[None]:
    """A small file can hold so many cells that reading it would fill the machine."""

    def refuse(*_: object) -> None:
        raise ResourceExhaustedError(refusal)

    signal.signal(signal.SIGXCPU, refuse)
    _lower(resource.RLIMIT_CORE, 0)
    _lower(resource.RLIMIT_CPU, _CPU_SECONDS)
    with suppress(FileNotFoundError):  # only Linux enforces this one
        pages = int(Path("/proc/self/statm").read_text().split()[5])
        _lower(resource.RLIMIT_DATA, pages * resource.getpagesize() + _MEMORY_BYTES)
    try:
        yield
    except MemoryError:
        raise ResourceExhaustedError(refusal) from None


def _lower(kind: int, limit: int) -> None:
    soft, hard = resource.getrlimit(kind)
    if soft == resource.RLIM_INFINITY or limit < soft:
        resource.setrlimit(kind, (limit, hard))
