"""A collection's own row: its revision, counts and settings."""

import secrets
from typing import Any

import sqlalchemy as sa

from samesay.errors import NotFoundError
from samesay_search.records import CollectionSettings, Head
from samesay_server.collections.store import history
from samesay_server.collections.store.tables import collections

_EXISTS = collections.c.settings.is_not(None)


class OvertakenError(Exception):
    """Another write came first, and what was prepared for this one no longer holds."""


def new_token() -> str:
    return secrets.token_hex(16)


def update_head(name: str) -> sa.Update:
    return collections.update().where(collections.c.name == name)


def advance(db: sa.Connection, name: str) -> Head:
    """Opens the next revision. The row stays locked, so revisions commit in order."""
    db.execute(update_head(name).values(revision=collections.c.revision + 1, token=new_token()))
    head = read_head(db, name)
    history.record(db, head)
    return head


def read_head(db: sa.Connection, name: str) -> Head:
    row = db.execute(collections.select().where(collections.c.name == name, _EXISTS)).first()
    if row is None:
        raise NotFoundError(f"collection {name!r} does not exist")
    return _head(row)


def read_heads(db: sa.Connection) -> list[Head]:
    rows = db.execute(collections.select().where(_EXISTS))
    return sorted(map(_head, rows), key=lambda head: head.name)


def _head(row: sa.Row[Any]) -> Head:
    settings = CollectionSettings.model_validate(row.settings)
    return Head(
        row.name,
        row.revision,
        row.token,
        row.base_revision,
        row.entry_count,
        settings,
        row.feedback_count,
        row.negatives_revision,
    )
