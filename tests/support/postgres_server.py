"""A real PostgreSQL of a test's own, on a Unix socket."""

import contextlib
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict


class PostgresServer:
    def __init__(self):
        self._folder = tempfile.TemporaryDirectory()
        self._root, self._numbers = Path(self._folder.name), itertools.count()
        self._as_owner = {"cwd": self._root, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # it refuses to run as root
            shutil.chown(self._root, "nobody")
            self._as_owner["user"] = "nobody"
        self._programs = Path(shutil.which("initdb")).resolve().parent
        options = [
            "--auth=trust",
            "--username=samesay",
            "--encoding=UTF8",
            "--locale=C",
            "--no-sync",
        ]
        subprocess.run([self._programs / "initdb", *options, "data"], check=True, **self._as_owner)
        self.start()

    def start(self):
        command = [self._programs / "postgres", "-D", "data", "-k", self._root, "-h", ""]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self._as_owner)
        _wait_for(self.process, self._url("postgres"))

    @contextlib.contextmanager
    def pooled(self, url):
        """Gives the URL of a PgBouncer in transaction mode, which has one session to share."""
        (self._root / "users.txt").write_text('"samesay" ""')
        (self._root / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={self._root}\n"
            f"[pgbouncer]\nunix_socket_dir = {self._root}\nlisten_port = 6432\n"
            "auth_type = trust\nauth_file = users.txt\n"
            "pool_mode = transaction\ndefault_pool_size = 1\n"
        )
        command = ["pgbouncer", "pgbouncer.ini"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL, **self._as_owner) as pooler:
            try:
                _wait_for(pooler, f"{url}&port=6432")
                yield f"{url}&port=6432"
            finally:
                pooler.kill()

    def crash(self):
        self.process.send_signal(signal.SIGQUIT)  # no checkpoint: it must recover from its log
        self.process.wait()

    def new_database(self, copy_of=None):
        """Returns its URL. A database can be copied only while nobody is connected to it."""
        template = conninfo_to_dict(copy_of)["dbname"] if copy_of else "template1"
        name = f"test{next(self._numbers)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self._url(name)

    def _url(self, database):
        return f"postgresql://samesay@/{database}?host={self._root}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.crash()
        self._folder.cleanup()


def _wait_for(process, url):
    while True:
        assert process.poll() is None
        try:
            return psycopg.connect(url).close()
        except psycopg.OperationalError:
            time.sleep(0.05)
