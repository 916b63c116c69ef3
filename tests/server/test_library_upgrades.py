import contextlib
import sqlite3

import pytest

from support.servers import Server

ENTRIES = [{"id": "shoes", "text": "running shoes"}, {"id": "hats", "text": "a hat"}]
OTHER_STEMMER = """
class Stemmer:
    def __init__(self, *_):
        pass

    def stemWord(self, word):
        return word[::-1]
"""


@pytest.fixture
def old_server(tmp_path, quick, monkeypatch):
    """Starts a server whose PyStemmer is another version, with other stems."""
    site = tmp_path / "site"
    (site / "pystemmer-0.1.dist-info").mkdir(parents=True)
    (site / "pystemmer-0.1.dist-info/METADATA").write_text("Name: PyStemmer\nVersion: 0.1\n")
    (site / "Stemmer.py").write_text(OTHER_STEMMER)

    def start(data, *options):
        with monkeypatch.context() as patch:
            patch.setenv("PYTHONPATH", str(site), prepend=":")
            return Server(data, *quick, *options)

    return start


def found(server, text):
    return [hit.id for hit in server.client.collection("c").match(text, method="bm25").hits]


@pytest.mark.parametrize("is_recorded", [True, False])
@pytest.mark.slow
def test_entries_are_read_again_once_after_an_upgrade(tmp_path, quick, old_server, is_recorded):
    data = tmp_path / "data"
    with old_server(data) as server:
        server.client.create_collection("c").upsert(ENTRIES)
        assert found(server, "run") == []
    if not is_recorded:
        with contextlib.closing(sqlite3.connect(data / "samesay.db")) as db, db:
            db.execute("UPDATE collections SET settings = json_remove(settings, '$.libraries')")
    with Server(data, *quick) as server:
        assert (found(server, "run"), found(server, "hats")) == (["shoes"], ["hats"])
        revision = server.client.collection("c").info().revision
    with Server(data, *quick) as server:
        assert server.client.collection("c").info().revision == revision
        assert "Checking" not in server.log.read_text()


@pytest.mark.slow
def test_replicas_of_two_versions_take_no_turns_at_rewriting(tmp_path, quick, old_server):
    database = f"--database=sqlite:///{tmp_path / 'shared.db'}"
    with old_server(tmp_path / "old", database) as old:
        old.client.create_collection("c").upsert(ENTRIES)
        with Server(tmp_path / "new", *quick, database) as new:
            assert found(new, "run") == ["shoes"]
            old.client.collection("c").upsert([{"id": "late", "text": "jumping boots"}])
            revision = old.client.collection("c").info().revision
            for server in (new, old, new, old):
                server.client.collection("c").upsert([{"id": "more", "text": "socks"}])
                found(server, "socks")
            assert new.client.collection("c").info().revision == revision + 4
    with Server(tmp_path / "new", *quick, database) as new:
        assert (found(new, "run"), found(new, "jump")) == (["shoes"], ["late"])
