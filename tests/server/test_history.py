"""A store gives changes only to a reader whose revision is in its own history."""

import contextlib
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import sqlalchemy as sa

from samesay import Entry
from samesay_methods.glossary import Phrasing
from samesay_search.records import CollectionSettings, ModelRef, PreparedEntry
from samesay_server.collections.store import history, tables
from samesay_server.collections.store.database import Database
from samesay_server.collections.store.store import Store
from support.servers import ROOT

SETTINGS = CollectionSettings(language="en", encoder=ModelRef(name="m", fingerprint="f"))


@contextlib.contextmanager
def opened(url):
    with contextlib.closing(Database(url)) as database:
        yield Store(database)


def write(store, text, name="c"):
    item = PreparedEntry(Entry(text, text), [Phrasing(text, (text,))], np.ones((1, 4), "f2"))
    store.upsert(name, [item], store.head(name).settings)
    return version_of(store, name)


def version_of(store, name):
    head = store.head(name)
    return SimpleNamespace(revision=head.revision, token=head.token)


def changes(store, since, name="c"):
    (part,) = store.changes(name, since)
    return part.from_scratch, [row[1] for row in part.rows]


@pytest.mark.parametrize("later", [[], ["x"], ["x", "y"], ["x", "y", "z"]])
@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_a_reader_of_a_lost_commit_starts_from_scratch(tmp_path, postgres, kind, later):
    primary = f"sqlite:///{tmp_path}/a" if kind == "sqlite" else postgres.new_database()
    with opened(primary) as store:
        store.create("c", SETTINGS)
        shared = write(store, "kept")
    if kind == "sqlite":
        standby = f"sqlite:///{shutil.copy(tmp_path / 'a', tmp_path / 'b')}"
    else:
        standby = postgres.new_database(copy_of=primary)
    with opened(primary) as store:
        lost = write(store, "lost")
    with opened(standby) as store:
        for text in later:
            write(store, text)
        assert changes(store, lost) == (True, ["kept", *later])
        assert [part.from_scratch for part in store.changes("c", shared)] == [False] * bool(later)


def test_only_the_latest_revisions_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "KEPT_REVISIONS", 3)
    with contextlib.closing(Database(f"sqlite:///{tmp_path}/db")) as database:
        store = Store(database)
        for name in ("c", "quiet", "dropped"):
            store.create(name, SETTINGS)
        store.drop("dropped")
        versions = [write(store, text) for text in "abcde"]
        assert changes(store, versions[2]) == (False, ["d", "e"])
        assert changes(store, versions[1]) == (True, list("abcde"))
        with database.reading() as db:
            kept = db.scalars(sa.select(tables.revisions.c.collection))
            assert sorted(kept) == ["c", "c", "c", "quiet"]


def test_a_revision_from_before_the_migration_is_continued(tmp_path):
    file = shutil.copy(ROOT / "tests/formats/data-0002/samesay.db", tmp_path)
    with opened(f"sqlite:///{file}") as store:
        before = version_of(store, "faq")
        write(store, "new", "faq")
        assert changes(store, before, "faq") == (False, ["new"])
