"""The pool's handles on its processes: the template, and each process that is forked from it."""

import asyncio
import contextlib
import logging
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any

from samesay_workers.errors import WorkerDiedError
from samesay_workers.protocol import HEADER, DeviceSettings, Log, WorkerSettings, frame

log = logging.getLogger(__name__)

# The cores belong to the workers, and a process with threads can't be forked safely.
_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_ENVIRONMENT |= {"TOKENIZERS_PARALLELISM": "false"}
_FORK_SECONDS = 60


class Remote(asyncio.Protocol):
    """One process. Its messages go to `on_message`, which at first queues them for `receive`."""

    def __init__(self) -> None:
        self.pid = 0
        self.ended = asyncio.Event()
        self._inbox: asyncio.Queue[Any] = asyncio.Queue()
        self._buffer = bytearray()
        self.on_message: Callable[[Any], object] = self._inbox.put_nowait

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        buffer = self._buffer
        buffer += data
        while len(buffer) >= HEADER.size:
            if len(buffer) < (end := HEADER.size + HEADER.unpack_from(buffer)[0]):
                return
            message = pickle.loads(memoryview(buffer)[HEADER.size : end])
            del buffer[:end]
            if type(message) is Log:
                log.log(message.level, "%s", message.message)
            else:
                self.on_message(message)

    def connection_lost(self, _: Exception | None) -> None:
        self._inbox.shutdown()
        self.ended.set()

    def send(self, message: object) -> None:
        if not self._transport.is_closing():  # if it is, `ended` tells of it
            self._transport.write(frame(message))

    async def receive(self) -> Any:
        try:
            return await self._inbox.get()
        except asyncio.QueueShutDown:
            raise WorkerDiedError("a worker ended before it answered") from None

    def kill(self) -> None:
        if self.pid and not self._transport.is_closing():  # or the pid may be another's by now
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
        self._transport.abort()


class Template:
    """The process that holds what workers share. If it dies, the next request starts another."""

    def __init__(self, preloaded: Sequence[object] = ()) -> None:
        self._preloaded = list(preloaded)
        self._start()

    async def fork(
        self, settings: WorkerSettings | DeviceSettings, sockets: Sequence[socket.socket] = ()
    ) -> Remote:
        """A new process, which also inherits these sockets."""
        remote, pid = await self._request(settings, sockets)
        remote.pid = pid
        return remote

    async def preload(self, item: object) -> bool:
        """Loads it for processes that are forked later. Returns whether that took any memory."""
        remote, outcome = await self._request(item)
        remote.kill()
        if isinstance(outcome, Exception):
            raise outcome
        self._preloaded.append(item)
        return bool(outcome)

    def stop(self) -> None:
        """Its processes are all in its group, and end with it."""
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._control.close()

    def _start(self) -> None:
        self._control, theirs = socket.socketpair()
        self._has_answered = False
        # Not multiprocessing: forking is unsafe beside gRPC, and its spawn re-imports __main__.
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "samesay_workers.template", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | _ENVIRONMENT,
                process_group=0,  # Ctrl-C reaches the server alone, which owns shutdown
            )
        self._control.sendall(frame(self._preloaded))

    async def _request(
        self, message: object, sockets: Sequence[socket.socket] = ()
    ) -> tuple[Remote, Any]:
        """Each request brings a socket of its own, on which it is sent and answered."""
        if self._process.poll() is not None:
            self.stop()
            self._start()
        process, (ours, theirs) = self._process, socket.socketpair()
        with theirs:
            _, remote = await asyncio.get_running_loop().create_unix_connection(Remote, sock=ours)
            remote.send(message)
            with contextlib.suppress(ConnectionError):  # `receive` then reports the death
                socket.send_fds(self._control, [b"."], [s.fileno() for s in (theirs, *sockets)])
        try:
            # Its very first start compiles the search loops, for as long as that takes.
            async with asyncio.timeout(_FORK_SECONDS if self._has_answered else None):
                answer = await remote.receive()
        except BaseException as error:
            remote.kill()
            if isinstance(error, TimeoutError):
                process.kill()
                raise WorkerDiedError("the workers' template did not answer") from None
            raise
        self._has_answered = True
        return remote, answer
