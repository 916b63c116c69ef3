"""Connections, transactions and migrations."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import orjson
import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy.dialects import sqlite

from samesay.errors import FailedPreconditionError, InvalidArgumentError, UnavailableError

_LOCK_WAIT_SECONDS = 120


class Database:
    def __init__(self, url: str | sa.URL) -> None:
        if isinstance(url, str) and not url.startswith("sqlite:///"):
            raise InvalidArgumentError("database must be a URL of the form sqlite:///PATH")
        self._engine = sa.create_engine(
            url,
            connect_args={"timeout": _LOCK_WAIT_SECONDS},
            max_overflow=-1,  # the caller's threads are the bound
            json_serializer=lambda value: orjson.dumps(value).decode(),
            json_deserializer=orjson.loads,
            hide_parameters=True,  # they are users' text, and errors are logged
        )
        sa.event.listen(self._engine, "connect", _configure_sqlite)
        self._migrate()

    def reading(self) -> AbstractContextManager[sa.Connection]:
        """A transaction that sees one snapshot."""
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[sa.Connection]:
        """A transaction that is durable once it ends, or else changes nothing."""
        return self._transaction("BEGIN IMMEDIATE")

    def insert_new(self, table: sa.Table) -> sa.Insert:
        """An insert that passes over rows whose key is taken."""
        return sqlite.insert(table).on_conflict_do_nothing()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except sa.exc.DatabaseError as error:
            raise UnavailableError(f"the database failed: {error.orig}") from error

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "samesay_server.store:migrations")
        with self.writing() as connection:
            config.attributes["connection"] = connection
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise FailedPreconditionError(
                    f"the database was written by a newer samesay; upgrade to open it ({error})"
                ) from error


def _configure_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None  # or the driver would begin no transaction for reads and DDL
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")
