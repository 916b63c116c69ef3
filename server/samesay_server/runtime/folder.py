"""A data folder's locks and socket, through which processes find the one server that holds it.

The locks are `flock`s, which the system releases however their process ends.
"""

import fcntl
import hashlib
import os
import socket
import stat
import time
import urllib.parse
from pathlib import Path
from typing import BinaryIO

from samesay.errors import FailedPreconditionError

DEFAULT_DATA = Path("data")

_LONGEST_SOCKET_PATH = 100
_PATIENCE_SECONDS = 1.0


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        self._run = self.path / "run"
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._run.mkdir(mode=0o700, exist_ok=True)
            self._run.chmod(0o700)  # a copy or a restored backup may have lost it
        except OSError as error:
            raise FailedPreconditionError(f"the data folder can't be used: {error}") from error
        self.socket = self._socket_path()

    def hold(self) -> BinaryIO:
        """Claims the folder for a server, until the returned file is closed."""
        deadline = time.monotonic() + _PATIENCE_SECONDS  # `is_held` takes the lock for a moment
        while not (lock := self._try_lock("server", fcntl.LOCK_EX)):
            if time.monotonic() > deadline:
                raise FailedPreconditionError(f"another samesay server holds {self.path}")
            time.sleep(0.02)
        return lock

    def is_held(self) -> bool:
        return not self._can_lock("server", fcntl.LOCK_SH)

    def is_answering(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.socket)) == 0

    def turn(self) -> BinaryIO:
        """Lets one program at a time attach or leave."""
        return self._lock("turn", fcntl.LOCK_EX)

    def lease(self) -> BinaryIO:
        """Keeps an embedded server alive, until the returned file is closed."""
        return self._lock("lease", fcntl.LOCK_SH)

    def wait_for_no_leases(self) -> BinaryIO:
        """No new lease is given while the returned file is open."""
        return self._lock("lease", fcntl.LOCK_EX)

    def is_leased(self) -> bool:
        return not self._can_lock("lease", fcntl.LOCK_EX) and self._can_lock("lease", fcntl.LOCK_SH)

    def mark_embedded(self) -> BinaryIO:
        return self._lock("embedded", fcntl.LOCK_EX)

    def wait_for_embedded_server_to_end(self) -> None:
        self._lock("embedded", fcntl.LOCK_SH).close()

    def _lock(self, name: str, mode: int) -> BinaryIO:
        file = (self._run / f"{name}.lock").open("a+b")
        try:
            fcntl.flock(file, mode)
        except BaseException:
            file.close()
            raise
        return file

    def _try_lock(self, name: str, mode: int) -> BinaryIO | None:
        try:
            return self._lock(name, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            return None

    def _can_lock(self, name: str, mode: int) -> bool:
        if lock := self._try_lock(name, mode):
            lock.close()
        return lock is not None

    def _socket_path(self) -> Path:
        """Always inside a folder that only this user can enter."""
        near = self._run / "server.sock"
        if len(bytes(near)) <= _LONGEST_SOCKET_PATH:
            return near
        private = Path(f"/tmp/samesay-{os.getuid()}")  # not $TMPDIR, which programs set apart
        private.mkdir(mode=0o700, exist_ok=True)
        status = private.lstat()
        if status.st_uid != os.getuid() or status.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            raise FailedPreconditionError(f"{private} must be a folder that only you can enter")
        return private / f"{hashlib.sha256(bytes(self.path)).hexdigest()[:32]}.sock"

    @property
    def address(self) -> str:
        return _address(self.socket)

    @property
    def side_address(self) -> str:
        """A second socket, through which the server on the port calls itself."""
        return _address(self.socket.with_suffix(".side"))


def _address(path: Path) -> str:
    return f"unix:{urllib.parse.quote(bytes(path))}"
