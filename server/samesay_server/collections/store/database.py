"""Connections, transactions and migrations, and all that differs between SQLite and PostgreSQL."""

import importlib
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.resources import files
from pathlib import Path
from typing import Any

import orjson
import sqlalchemy as sa

from samesay.errors import FailedPreconditionError, InvalidArgumentError, UnavailableError
from samesay_server.collections.store.wal import WriteAheadLog

_LOCK_WAIT_SECONDS = 120
_RETRY_SECONDS = 0.5
_OLDEST_SQLITE = (3, 32, 0)  # before it, a statement takes only 999 values
# A replica that freezes in a transaction must not hold its locks for ever. It is set for each one,
# since a pooler may give the session to someone else.
_LIMIT_IDLING = f"SET LOCAL idle_in_transaction_session_timeout = '{_LOCK_WAIT_SECONDS}s'"
_MIGRATION_LOCK = int.from_bytes(b"samesay")
_POSTGRESQL_DEFAULTS = {
    "connect_timeout": "5",
    "tcp_user_timeout": "15000",
    "keepalives_idle": "10",
    "client_encoding": "utf8",
}


class Database:
    def __init__(self, url: str | sa.URL) -> None:
        try:
            url = sa.make_url(url)
        except sa.exc.ArgumentError, ValueError:
            url = sa.URL.create("unknown")
        self._is_sqlite = url.drivername == "sqlite"
        self._engine = _create_engine(url)
        self._wal = WriteAheadLog(Path(url.database or "")) if self._is_sqlite else None
        self._migrate()
        if self._wal:
            self._wal.start()

    def reading(self) -> AbstractContextManager[sa.Connection]:
        """A transaction that sees one snapshot."""
        return self._transaction("BEGIN", "REPEATABLE READ")

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction that is durable once it ends, or else changes nothing."""
        turn = self._wal.writing() if self._wal else nullcontext()
        with turn, self._transaction("BEGIN IMMEDIATE", "READ COMMITTED") as connection:
            yield connection

    def insert_new(self, table: sa.Table) -> sa.Insert:
        """An insert that passes over rows whose key is taken."""
        dialect = importlib.import_module(f"sqlalchemy.dialects.{self._engine.dialect.name}")
        return dialect.insert(table).on_conflict_do_nothing()  # type: ignore[no-any-return]

    def close(self) -> None:
        self._engine.dispose()
        if self._wal:
            self._wal.close()

    @contextmanager
    def _transaction(self, begin: str, isolation: str) -> Iterator[sa.Connection]:
        stage = "connecting"
        try:
            with self._engine.connect() as connection:
                stage = "running"
                if self._is_sqlite:
                    connection.exec_driver_sql(begin)
                else:
                    connection.execution_options(isolation_level=isolation)
                    connection.exec_driver_sql(_LIMIT_IDLING)
                yield connection
                stage = "committing"
                connection.commit()
        except sa.exc.TimeoutError as error:
            raise UnavailableError("the database is busy", _RETRY_SECONDS) from error
        except sa.exc.DBAPIError as error:
            # Its later lines may quote a row. Only what surely changed nothing is safe to retry.
            cause = str(error.orig).partition("\n")[0]
            is_passing = stage == "connecting" or (
                stage == "running" and error.connection_invalidated
            )
            retry_after = _RETRY_SECONDS if is_passing and not self._is_sqlite else None
            raise UnavailableError(f"the database failed: {cause}", retry_after) from error

    def _migrate(self) -> None:
        versions = (
            files("samesay_server.collections.store").joinpath("migrations", "versions").iterdir()
        )
        known = sorted(file.name[:4] for file in versions if file.name.endswith(".py"))
        with self.writing() as connection:
            if not self._is_sqlite:  # replicas that start together take turns
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
                if (encoding := connection.scalar(sa.text("SHOW server_encoding"))) != "UTF8":
                    raise FailedPreconditionError(f"the database must be UTF8, not {encoding}")
            stored = None
            if sa.inspect(connection).has_table("alembic_version"):
                stored = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
            if stored not in (None, *known):
                raise FailedPreconditionError(
                    f"the database has format {stored}, which a newer samesay wrote; this one "
                    f"reads up to {known[-1]}"
                )
            if stored != known[-1]:
                _upgrade(connection)


def _upgrade(connection: sa.Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "samesay_server.collections.store:migrations")
    command.upgrade(config, "head")


def _create_engine(url: sa.URL) -> sa.Engine:
    options: dict[str, Any] = {
        "json_serializer": lambda value: orjson.dumps(value).decode(),
        "json_deserializer": orjson.loads,
        "hide_parameters": True,  # they are users' text
    }
    if url.drivername == "sqlite" and url.database:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise FailedPreconditionError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and samesay needs 3.32; "
                "use a Python with a newer one, or PostgreSQL with --database"
            )
        timeout = {"timeout": _LOCK_WAIT_SECONDS}
        engine = sa.create_engine(url, connect_args=timeout, max_overflow=-1, **options)
        sa.event.listen(engine, "connect", _configure_sqlite)
        return engine
    if url.drivername not in ("postgres", "postgresql", "postgresql+psycopg"):
        raise InvalidArgumentError("database must be a URL: postgresql://... or sqlite:///PATH")
    url = url.set(drivername="postgresql+psycopg", query={**_POSTGRESQL_DEFAULTS, **url.query})
    # Prepared statements belong to a session, which a pooler does not keep between transactions.
    options["connect_args"] = {"prepare_threshold": None}
    try:
        engine = sa.create_engine(url, pool_pre_ping=True, pool_size=4, max_overflow=8, **options)
    except ImportError as error:
        raise FailedPreconditionError(
            'PostgreSQL needs an extra: pip install ".[postgres]"'
        ) from error
    return engine


def _configure_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None  # or the driver would begin no transaction for reads and DDL
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA wal_autocheckpoint = 0")  # `WriteAheadLog` makes the checkpoints
