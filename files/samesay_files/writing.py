"""Writes a user's file whole or not at all, and never over a command's input or a database."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from samesay import InvalidArgumentError

_SQLITE = b"SQLite format 3\0"
_SQLITE_LOG = re.compile(r"-(wal|shm|journal)$")


def check_writable(file: Path, *inputs: Path | None) -> None:
    """Before the work, so that none is wasted."""
    target = file.resolve()
    if not target.parent.is_dir():
        raise InvalidArgumentError(f"the folder {target.parent} does not exist")
    if file.is_dir():
        raise InvalidArgumentError(f"{file} is a folder; give a file's name")
    for source in inputs if file.is_file() else ():
        if source and source.exists() and file.samefile(source):
            raise InvalidArgumentError(
                f"writing {file} would replace {source}, which is being read; give another file"
            )
    if _is_database(target) or _is_in_a_servers_folder(target):
        raise InvalidArgumentError(
            f"{file} is part of a database or a data folder; give another file"
        )
    if file.exists() and not os.access(file, os.W_OK):
        raise InvalidArgumentError(f"{file} is read-only; give another file")


def _is_database(file: Path) -> bool:
    database = file.with_name(_SQLITE_LOG.sub("", file.name) or file.name)
    if not database.is_file():
        return False
    with database.open("rb") as content:
        return content.read(len(_SQLITE)) == _SQLITE


def _is_in_a_servers_folder(file: Path) -> bool:
    return any(
        folder.name in ("models", "run") and (folder.parent / "samesay.db").exists()
        for folder in file.parents
    )


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """A path to write to. The file is replaced only when that has gone well.

    It keeps its mode and owner, and a link to it stays a link.
    """
    try:
        if file.exists() and not file.is_file():  # a pipe or a device, such as /dev/stdout
            yield file
            return
        target = file.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".write-") as scratch:
            yield (new := Path(scratch, file.name))
            with new.open("rb") as written:
                os.fsync(written.fileno())  # or a power cut could leave neither version
            if target.exists():
                _copy_access(target, new)
            new.replace(target)
    except OSError as error:
        raise OSError(f"{file} could not be written: {error.strerror or error}") from error


def _copy_access(old: Path, new: Path) -> None:
    status = old.stat()
    with suppress(PermissionError):  # a member may set the group, but only root the owner
        os.chown(new, -1, status.st_gid)
        os.chown(new, status.st_uid, -1)
    shutil.copymode(old, new)
