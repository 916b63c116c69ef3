"""The pool's handle on one worker process."""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import Any, Self

from samesay_models.tokens import Tokens
from samesay_workers.protocol import HEADER, Graph, frame, pack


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
        self._graphs: set[Graph] = set()
        self._sent_at = 0.0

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

    @property
    def busy_seconds(self) -> float:
        return time.monotonic() - self._sent_at

    def has_run(self, graph: Graph) -> bool:
        return graph in self._graphs

    def mark_run(self, graph: Graph) -> None:
        self._graphs.add(graph)

    def send(self, graph: Graph, items: Sequence[Tokens]) -> None:
        self._sent_at = time.monotonic()
        if not self._writer.is_closing():  # if it is, `receive` reports the death
            self._writer.write(frame((tuple(graph), pack(items))))

    async def receive(self) -> Any:
        try:
            (size,) = HEADER.unpack(await self._reader.readexactly(HEADER.size))
            return pickle.loads(await self._reader.readexactly(size))
        except (asyncio.IncompleteReadError, ConnectionError) as error:
            raise WorkerDiedError from error

    def kill(self) -> None:
        self._process.kill()

    def stop(self) -> int:
        """Ends the process, and returns its exit status."""
        self.kill()
        self._writer.close()
        return self._process.wait()
