"""The feedback table. These run inside the store's transactions."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from samesay import limits
from samesay.errors import ResourceExhaustedError
from samesay.types import Entry, Feedback
from samesay_methods.normalise import exact_form, normalise
from samesay_search.records import Head, LabelChanges
from samesay_server.collections.store.heads import update_head
from samesay_server.collections.store.tables import entries, feedback


def label_id(label: Feedback) -> str:
    """The same label always has the same id, so a call may safely be repeated."""
    return _digest(f"{label.verdict}\0{label.entry_id}\0{label.text}")


def read(db: sa.Connection, name: str, *conditions: sa.ColumnElement[bool]) -> list[Feedback]:
    query = feedback.select().where(feedback.c.collection == name, *conditions)
    return [
        Feedback(own.text, own.verdict, own.entry_id, own.id, datetime.fromtimestamp(own.time, UTC))
        for own in db.execute(query.order_by(feedback.c.key))
    ]


def add(db: sa.Connection, head: Head, labels: Sequence[Feedback]) -> list[Feedback]:
    """Returns the labels that came or went."""
    new = [(_form(label.text), label) for label in labels]
    stored = read(db, head.name, feedback.c.form.in_({form for form, _ in new}))
    kept = _standing([*((_form(old.text), old) for old in stored), *new])
    replaced = [old for old in stored if id(old) not in kept]
    _delete(db, head, replaced)
    rows = [_row(head, form, label) for form, label in new if id(label) in kept]
    if rows:
        db.execute(feedback.insert(), rows)
    _recount(db, head, changed := [*replaced, *labels])
    return changed


def remove(db: sa.Connection, head: Head, *conditions: sa.ColumnElement[bool]) -> list[Feedback]:
    if found := read(db, head.name, *conditions) if head.feedback_count else []:
        _delete(db, head, found)
        _recount(db, head, found)
    return found


def move(db: sa.Connection, head: Head, others: Sequence[str], keep: str) -> None:
    """For a merge. A text that any of the entries was right for is not wrong for the merged one."""
    if found := remove(db, head, feedback.c.entry_id.in_([keep, *others])):
        found.sort(key=lambda label: label.verdict == "right")
        add(db, head, [replace(label, entry_id=keep) for label in found])


def remove_with_entries(db: sa.Connection, head: Head) -> None:
    """The labels of entries that have just been deleted."""
    is_stored = sa.exists().where(
        entries.c.collection == head.name, entries.c.id == feedback.c.entry_id
    )
    remove(db, head, feedback.c.entry_id != "", ~is_stored)


def follow_questions(
    db: sa.Connection, head: Head, new: Sequence[Entry], old: Sequence[Entry]
) -> None:
    """A sheet whose rows were numbered again gives its questions each other's ids."""
    texts, was = {entry.id: entry.text for entry in new}, {entry.id: entry.text for entry in old}
    arrived = {text: own for own, text in texts.items() if was.get(own) != text}
    left = {own: text for own, text in was.items() if texts[own] != text}
    moved = set(left.values())
    new_ids = {
        own: arrived.get(text)  # none if another question took its id, and it has gone
        for own, text in left.items()
        if text in arrived or texts[own] in moved
    }
    if new_ids and (found := remove(db, head, feedback.c.entry_id.in_(new_ids))):
        add(db, head, [replace(own, entry_id=to) for own in found if (to := new_ids[own.entry_id])])


def remove_answered(
    db: sa.Connection, head: Head, new: Iterable[Entry], old: Iterable[Entry]
) -> None:
    """A new wording of an entry overrules a label that says that nothing answers that text."""
    unanswerable = feedback.c.collection == head.name, feedback.c.entry_id == ""
    labelled = set(db.scalars(sa.select(feedback.c.form).where(*unanswerable)))
    if answered := labelled and labelled & _forms(new):
        remove(db, head, *unanswerable, feedback.c.form.in_(answered - _forms(old)))


def changes(db: sa.Connection, head: Head, since: int | None) -> LabelChanges:
    """For the entries that were written after a revision, or with None, for all of them."""
    by_entry, negatives = defaultdict[str, list[Feedback]](list), None
    if head.feedback_count:
        is_new = entries.c.collection == head.name, entries.c.created_revision > (since or 0)
        ids = sa.select(entries.c.id).where(*is_new)
        wanted = feedback.c.entry_id != "" if since is None else feedback.c.entry_id.in_(ids)
        for label in read(db, head.name, wanted):
            by_entry[label.entry_id].append(label)
    if head.feedback_count if since is None else head.negatives_revision > since:
        negatives = read(db, head.name, feedback.c.verdict != "right")
    return LabelChanges(dict(by_entry), negatives)


def _standing(labels: Iterable[tuple[str, Feedback]]) -> set[int]:
    """The `id` of each that no later one contradicts.

    A text has one verdict on each entry, and one right entry or none.
    """
    standing, rivals = set[int](), defaultdict[tuple[str, str | None], list[Feedback]](list)
    for form, new in labels:
        questions = [new.entry_id] if new.verdict == "wrong" else [new.entry_id, None]
        for own in (rivals[form, question] for question in questions):
            standing -= {id(old) for old in own if _are_one_text(old.text, new.text)}
            own[:] = [*(old for old in own if id(old) in standing), new]
        standing.add(id(new))
    return standing


def _are_one_text(text: str, other: str) -> bool:
    if text == other:
        return True
    from samesay_methods.verifying.details import question_key  # large, and seldom needed here

    return question_key(text) == question_key(other)


def _row(head: Head, form: str, label: Feedback) -> dict[str, Any]:
    return {
        "collection": head.name,
        "id": label_id(label),
        "form": form,
        "verdict": label.verdict,
        "entry_id": label.entry_id,
        "time": (label.create_time or datetime.now(UTC)).timestamp(),
        "size": len(label.text.encode()) + len(label.entry_id.encode()),
        "text": label.text,
    }


def _delete(db: sa.Connection, head: Head, labels: Sequence[Feedback]) -> None:
    own = feedback.c.collection == head.name, feedback.c.id.in_([label.id for label in labels])
    db.execute(feedback.delete().where(*own))


def _recount(db: sa.Connection, head: Head, changed: Sequence[Feedback]) -> None:
    totals = sa.select(sa.func.count(), sa.func.coalesce(sa.func.sum(feedback.c.size), 0))
    count, size = db.execute(totals.where(feedback.c.collection == head.name)).one()
    if count > limits.FEEDBACK or size > limits.FEEDBACK_BYTES:
        raise ResourceExhaustedError(
            f"this would leave {count:,} labels of {size:,} bytes, and the limits are "
            f"{limits.FEEDBACK:,} and {limits.FEEDBACK_BYTES:,}; undo some first"
        )
    values = {"feedback_count": count}
    if any(label.verdict != "right" for label in changed):
        values["negatives_revision"] = head.revision
    db.execute(update_head(head.name).values(values))


def _forms(entries: Iterable[Entry]) -> set[str]:
    return {_form(text) for entry in entries for text in (entry.text, *entry.variants)}


def _form(text: str) -> str:
    return _digest(exact_form(normalise(text)))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:20]
