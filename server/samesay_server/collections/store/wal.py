"""Keeps SQLite's write-ahead log empty, and apart from any file that it was not written for.

The log holds old pages, with the text of deleted entries. And SQLite would lay it over a backup
that was copied onto the database, which undoes the restore or corrupts it. So a checkpoint empties
the log soon after each write, and then notes the file's times in a stamp file. Only checkpoints
write to the database file, so if its times differ from the stamp, something else has changed it.
"""

import contextlib
import fcntl
import os
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from samesay.errors import FailedPreconditionError

CHECKPOINT_SECONDS = 1.0

_READER_WAIT_SECONDS = 0.02  # writes wait too, so a long read is left for the next checkpoint


class WriteAheadLog:
    def __init__(self, database: Path) -> None:
        """Make it before any connection is opened, since opening one applies the log."""
        self._database = database.resolve()
        self._log = Path(f"{self._database}-wal")
        self._stamp = Path(f"{self._database}-stamp")
        if not self._has_pages():
            with contextlib.suppress(OSError):
                self._stamp.unlink()
        elif self._is_replaced():
            raise FailedPreconditionError(
                f"{self._database} has been replaced, and the write-ahead log beside it belongs to "
                f"the old file. If you restored a backup, delete {self._log}. If the file's "
                f"content has not changed, delete {self._stamp} instead"
            )
        self._turn = threading.Lock()
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        self._connection = sqlite3.connect(
            self._database, timeout=_READER_WAIT_SECONDS, check_same_thread=False
        )
        self._checkpoint()
        self._thread = threading.Thread(target=self._run, name="checkpoints", daemon=True)
        self._thread.start()

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Writes and checkpoints take turns, or a stream of writes would keep checkpoints out."""
        with self._turn:
            if self._is_replaced():
                raise FailedPreconditionError(
                    "another program has changed the database file; restart the server to use it"
                )
            yield

    def close(self) -> None:
        """After all other connections, since the last one to close applies the log."""
        if self._thread is None or self._closing.is_set():
            return
        self._closing.set()
        self._thread.join()
        if self._is_replaced():
            self._connection.setconfig(sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE)
        else:
            self._stamp.unlink(missing_ok=True)
        self._connection.close()

    def _run(self) -> None:
        while not self._closing.wait(CHECKPOINT_SECONDS):
            if self._has_pages() and not self._is_replaced():
                self._checkpoint()

    def _checkpoint(self) -> None:
        """If it fails, as on a full disk, the log keeps its pages for the next one."""
        with contextlib.suppress(OSError, sqlite3.Error), self._stamp.open("a+b") as stamp:
            fcntl.flock(stamp, fcntl.LOCK_EX)
            stamp.truncate(0)
            os.fsync(stamp)  # so that a crash from here on is not taken for a restore
            # The first does most of the work, while writes go on.
            self._connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
            with self._turn:
                self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
                status = self._database.stat()
                stamp.write(b"%d %d %d" % (_inode(stamp), status.st_mtime_ns, status.st_ctime_ns))
                stamp.flush()
                fcntl.flock(stamp, fcntl.LOCK_UN)

    def _has_pages(self) -> bool:
        with contextlib.suppress(OSError):
            return self._log.stat().st_size > 0
        return False

    def _is_replaced(self) -> bool:
        """False if the stamp is missing, blank, in use, or only a copy in a copied folder."""
        with contextlib.suppress(OSError, ValueError), self._stamp.open("rb") as stamp:
            fcntl.flock(stamp, fcntl.LOCK_SH | fcntl.LOCK_NB)
            inode, modified, changed = map(int, stamp.read().split())
            status = self._database.stat()
            # `chown` moves only the second time, and a power cut can only set both back.
            is_newer = status.st_mtime_ns != modified and status.st_ctime_ns > changed
            return is_newer and inode == _inode(stamp)
        return False


def _inode(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_ino
