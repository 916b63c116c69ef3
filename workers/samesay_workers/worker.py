"""The pool's handle on one worker process."""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
from typing import Any, Self

from samesay_workers.protocol import HEADER, frame


class WorkerDiedError(Exception):
    """The process ended before it answered."""


class Worker:
    def __init__(
        self,
        process: subprocess.Popen[bytes],
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self._process = process
        self._reader = reader
        self._writer = writer

    @classmethod
    async def spawn(cls, device: str) -> Self:
        ours, theirs = socket.socketpair()
        reader, writer = await asyncio.open_unix_connection(sock=ours)
        # Not multiprocessing: forking is unsafe beside gRPC, and its spawn re-imports __main__.
        command = [sys.executable, "-P", "-m", "samesay_workers.process"]
        with theirs:
            process = subprocess.Popen(
                [*command, str(theirs.fileno()), device],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,  # Ctrl-C reaches the parent alone, which owns shutdown
            )
        return cls(process, reader, writer)

    def send(self, message: object) -> None:
        if not self._writer.is_closing():  # if it is, `receive` reports the death
            self._writer.write(frame(message))

    async def receive(self) -> Any:
        try:
            (size,) = HEADER.unpack(await self._reader.readexactly(HEADER.size))
            return pickle.loads(await self._reader.readexactly(size))
        except (asyncio.IncompleteReadError, ConnectionError) as error:
            raise WorkerDiedError from error

    def stop(self) -> int:
        """Ends the process, and returns its exit status."""
        self._process.kill()
        self._writer.close()
        return self._process.wait()
