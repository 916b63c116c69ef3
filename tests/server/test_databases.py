"""Restoring and erasing in SQLite, its old versions, and PostgreSQL behind a pooler."""

import contextlib
import random
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

import samesay
from samesay_server.collections.store.database import Database
from support.servers import Server, run_command, wait_until

# Its checkpoint never comes, as if it were killed just after the write.
WRITE_AND_CRASH = """
import os, sys
from samesay_server.collections.store import database, store, wal
wal.CHECKPOINT_SECONDS = 3600
store.Store(database.Database(f"sqlite:///{sys.argv[1]}")).delete("c", ["kept"])
os._exit(0)
"""


def back_up(data, file):
    with (
        contextlib.closing(sqlite3.connect(data / "samesay.db")) as source,
        contextlib.closing(sqlite3.connect(file)) as copy,
    ):
        source.backup(copy)


def wait_for_checkpoint(data):
    log, stamp = data / "samesay.db-wal", data / "samesay.db-stamp"
    wait_until(lambda: not log.stat().st_size and stamp.stat().st_size, 30)


def ids_in(data, quick):
    with Server(data, *quick) as server:
        return [entry.id for entry in server.client.collection("c").entries()]


@pytest.mark.parametrize("state", ["stopped", "killed", "running"])
@pytest.mark.slow
def test_a_backup_that_is_copied_over_the_database_is_restored(tmp_path, quick, state):
    data, backup = tmp_path / "data", tmp_path / "backup.db"
    with Server(data, *quick) as server:
        faq = server.client.create_collection("c")
        faq.upsert([{"id": "kept", "text": "a good entry"}])
        back_up(data, backup)
        faq.delete(["kept"])
        faq.upsert([{"id": "mistake", "text": "a bad entry"}])
        if state == "stopped":
            server.stop()
        else:
            wait_for_checkpoint(data)
        if state == "killed":
            server.process.kill()
            server.process.wait()
        shutil.copyfile(backup, data / "samesay.db")
        if state == "running":
            with pytest.raises(samesay.FailedPreconditionError, match="restart the server"):
                faq.delete(["mistake"])
    assert ids_in(data, quick) == ["kept"]


@pytest.mark.slow
def test_a_log_is_applied_only_to_the_file_that_it_was_written_for(tmp_path, quick):
    data, backup = tmp_path / "data", tmp_path / "backup.db"
    with Server(data, *quick) as server:
        server.client.create_collection("c").upsert([{"id": "kept", "text": "a good entry"}])
        back_up(data, backup)
    subprocess.run([sys.executable, "-c", WRITE_AND_CRASH, data / "samesay.db"], check=True)
    moved = shutil.copytree(data, tmp_path / "moved", copy_function=shutil.copyfile)
    assert ids_in(moved, quick) == []

    shutil.copyfile(backup, data / "samesay.db")
    refusal = run_command("serve", "--data", data, "--listen=127.0.0.1:0", *quick, status=1)
    assert f"If you restored a backup, delete {data}/samesay.db-wal" in refusal.stderr
    (data / "samesay.db-wal").unlink()
    assert ids_in(data, quick) == ["kept"]


def test_deleted_and_replaced_text_leaves_the_files_of_a_running_server(tmp_path, quick):
    data, chance = tmp_path / "data", random.Random(0)

    def entry(number, word):
        answer = f"{word} " * chance.choice([1, 30, 2_000])
        return {"id": str(number), "text": f"my {word} {number}", "answer": answer}

    def stored():
        return b"".join(file.read_bytes() for file in data.glob("samesay.db*"))

    with Server(data, *quick) as server:
        faq, other = map(server.client.create_collection, ("c", "other"))
        faq.upsert(entry(n, "secret" if n % 3 else "public") for n in range(300))
        other.upsert([entry(0, "secret")])
        wait_for_checkpoint(data)
        assert b"secret" in stored()
        faq.delete([str(n) for n in range(1, 300, 3)])
        faq.upsert(entry(n, "public") for n in range(2, 300, 3))
        server.client.delete_collection("other")
        wait_for_checkpoint(data)
        assert b"public" in stored() and stored().count(b"secret") == 0


def test_a_sqlite_that_is_too_old_is_refused_at_start(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(samesay.FailedPreconditionError, match=r"needs 3\.32"):
        Database(f"sqlite:///{tmp_path}/db")


@pytest.mark.skipif(not shutil.which("pgbouncer"), reason="there is no pgbouncer")
def test_a_pooler_in_transaction_mode_works_and_is_left_no_session_state(tmp_path, quick, postgres):
    with (
        postgres.pooled(postgres.new_database()) as url,
        Server(tmp_path / "data", *quick, f"--database={url}", retry=False) as server,
        ThreadPoolExecutor(4) as threads,
    ):
        faq = server.client.create_collection("c")
        list(threads.map(lambda n: faq.upsert([{"id": str(n), "text": f"bill {n}"}]), range(60)))
        assert len(faq.entries()) == 60 and faq.match("bill 7").hits[0].id == "7"
        with psycopg.connect(url) as session:
            assert not session.execute("SELECT * FROM pg_prepared_statements").fetchall()
            assert session.execute("SHOW idle_in_transaction_session_timeout").fetchone() == ("0",)
