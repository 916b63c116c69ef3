"""The query log's table. A row holds the queries that one server logged within about a second."""

import time
from collections.abc import Mapping, Sequence

import orjson
import sqlalchemy as sa

from samesay import limits
from samesay_search.query_log import LoggedQuery, LogPart
from samesay_server.collections.store.database import Database
from samesay_server.collections.store.heads import read_head, update_head
from samesay_server.collections.store.tables import collections, query_log

Pending = tuple[float, LoggedQuery]

_QUERIES_PER_ROW = 100  # the log is cut a row at a time


class LogStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, pending: Mapping[str, Sequence[Pending]]) -> None:
        """Leaves out what came before the log was cleared or turned off, on any server."""
        is_on = collections.c.settings["log_queries"].as_boolean()
        starts = sa.select(collections.c.name, collections.c.log_start)
        starts = starts.where(collections.c.name.in_(pending), is_on).order_by(collections.c.name)
        with self._database.writing() as db:
            rows = []
            for name, start in db.execute(starts.with_for_update(read=True)).all():
                kept = [own for own in pending[name] if own[0] >= start]
                for at in range(0, len(kept), _QUERIES_PER_ROW):
                    queries = [query for _, query in kept[at : at + _QUERIES_PER_ROW]]
                    content = orjson.dumps(queries)
                    rows.append(
                        {
                            "collection": name,
                            "time": kept[at][0],
                            "query_count": len(queries),
                            "size": len(content),
                            "queries": content.decode(),
                        }
                    )
            if rows:
                db.execute(query_log.insert(), rows)

    def read(self, name: str) -> list[LogPart]:
        """Within the limits, whether or not the rest has been removed yet."""
        with self._database.reading() as db:
            read_head(db, name)
            query = sa.select(query_log.c.time, query_log.c.queries).where(
                query_log.c.collection == name,
                query_log.c.key > _newest_past_limits(db, name),
                query_log.c.time >= _oldest_time(),
            )
            return [LogPart(*row) for row in db.execute(query.order_by(query_log.c.key))]

    def trim(self, name: str) -> None:
        with self._database.reading() as db:
            key = _newest_past_limits(db, name)
        if key:
            self._delete(query_log.c.collection == name, query_log.c.key <= key)

    def expire(self) -> None:
        is_old = query_log.c.time < _oldest_time()
        with self._database.reading() as db:
            has_old = db.scalar(sa.select(sa.exists().where(is_old)))
        if has_old:
            self._delete(is_old)

    def clear(self, name: str) -> None:
        with self._database.writing() as db:
            db.execute(update_head(name).values(log_start=time.time()))
            read_head(db, name)
            db.execute(query_log.delete().where(query_log.c.collection == name))

    def _delete(self, *conditions: sa.ColumnElement[bool]) -> None:
        with self._database.writing() as db:
            db.execute(query_log.delete().where(*conditions))


def _oldest_time() -> float:
    return time.time() - limits.LOG_DAYS * 86_400


def _newest_past_limits(db: sa.Connection, name: str) -> int:
    count, size = (
        sa.func.sum(column).over(order_by=query_log.c.key.desc())
        for column in (query_log.c.query_count, query_log.c.size)
    )
    totals = sa.select(query_log.c.key, count.label("queries"), size.label("size"))
    rows = totals.where(query_log.c.collection == name).subquery()
    is_past = (rows.c.queries > limits.LOG_QUERIES) | (rows.c.size > limits.LOG_BYTES)
    return db.scalar(sa.select(sa.func.max(rows.c.key)).where(is_past)) or 0
