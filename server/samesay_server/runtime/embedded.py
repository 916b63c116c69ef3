"""`open`: a client of the server that holds a data folder, which is started if there is none."""

import contextlib
import importlib
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import samesay
from samesay.errors import FailedPreconditionError
from samesay.limits import DEFAULT_TIMEOUT
from samesay_server.runtime.folder import DEFAULT_DATA, DataFolder


def open(
    data: str | os.PathLike[str] = DEFAULT_DATA,
    *,
    workers: int | None = None,
    device: str | None = None,
    models: Mapping[str, str | os.PathLike[str]] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> samesay.Client:
    """A `samesay.Client` on the real engine, with no port. Close it, or use it in a `with`.

    Programs that open one folder share one engine, which stops when the last of them has gone.
    `workers`, `device` and `models` count only for the program that starts it.
    """
    folder = DataFolder(Path(data))
    settings = {"data": folder.path, "workers": workers, "device": device, "model": models}
    with folder.turn(), contextlib.ExitStack() as undo:
        lease = undo.enter_context(folder.lease())
        _wait_for_server(folder, settings)
        undo.pop_all()
    from samesay_server.runtime.embedded_client import EmbeddedClient

    return EmbeddedClient(folder, lambda: _wait_for_server(folder, settings), lease, timeout)


def _wait_for_server(folder: DataFolder, settings: dict[str, Any]) -> None:
    while not folder.is_answering():
        if folder.is_held():
            time.sleep(0.02)
        else:
            _start_server(folder, settings)


def _start_server(folder: DataFolder, settings: dict[str, Any]) -> None:
    server = subprocess.Popen(
        [sys.executable, "-P", "-m", "samesay_server", json.dumps(settings, default=os.fspath)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,  # not inherited: it may outlive us, and would hold our pipes open
        start_new_session=True,
    )
    assert server.stdout and server.stderr
    threading.Thread(target=_relay, args=(server, server.stderr), daemon=True).start()
    with server.stdout:
        importlib.import_module("samesay.client")  # gRPC is slow to load, so it loads meanwhile
        while server.poll() is None:
            if folder.is_answering():
                return
            time.sleep(0.01)
        cause = server.stdout.read().decode().strip()
    if not folder.is_held():  # or else `samesay serve` took the folder first, which suits us too
        raise FailedPreconditionError(cause or f"the engine ended with status {server.returncode}")


def _relay(server: subprocess.Popen[bytes], log: IO[bytes]) -> None:
    """Shows the engine's progress and warnings where this program's own would go."""
    with log:
        while chunk := os.read(log.fileno(), 65_536):
            with contextlib.suppress(OSError, ValueError, AttributeError):  # stderr has gone
                sys.stderr.write(chunk.decode(errors="replace"))
                sys.stderr.flush()
    server.wait()
