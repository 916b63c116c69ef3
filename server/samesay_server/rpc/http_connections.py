"""Accepts HTTP connections for uvicorn, up to a limit, and drops those whose caller is silent.

Alone, uvicorn accepts any number and times one out only after a response. Idle ones could then
take every file descriptor, which gRPC and the database need too.
"""

import asyncio
import contextlib
import resource
import socket
from typing import Any

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

_MOST_CONNECTIONS = 4_096
_IDLE_SECONDS = 10
_RETRY_SECONDS = 0.1


class _Connection(H11Protocol):
    def __init__(self, server: uvicorn.Server) -> None:
        super().__init__(server.config, server.server_state, {})
        self._closed = asyncio.Event()
        self._body_bytes = 0

    def data_received(self, data: bytes) -> None:
        # Headers don't count, or a byte now and then would keep a connection for ever.
        if self.cycle and self.cycle.more_body and not self.cycle.response_complete:
            self._body_bytes += len(data)
        super().data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._closed.set()
        super().connection_lost(exc)

    async def watch(self) -> None:
        """Returns once it has closed, or has waited a whole period for its caller in vain."""
        while not self._closed.is_set():
            before = self._progress()
            try:
                await asyncio.wait_for(self._closed.wait(), _IDLE_SECONDS)
            except TimeoutError:
                if self._progress() == before and not self._is_being_answered():
                    self.transport.abort()  # `close` would wait for the caller to read

    def _progress(self) -> tuple[Any, ...]:
        is_answered = self.cycle and self.cycle.response_complete
        return self.cycle, is_answered, self._body_bytes, self.transport.get_write_buffer_size()

    def _is_being_answered(self) -> bool:
        if not self.cycle or self.cycle.more_body or self.flow.write_paused:
            return False
        return not self.cycle.response_complete


async def accept_connections(listener: socket.socket, server: uvicorn.Server) -> None:
    """Connections past the limit wait in the listener's backlog, where they cost nothing."""
    loop = asyncio.get_running_loop()
    descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    places = asyncio.Semaphore(min(descriptors // 2, _MOST_CONNECTIONS))
    tasks: set[asyncio.Task[None]] = set()
    listener.setblocking(False)
    while await places.acquire():
        try:
            accepted, _ = await loop.sock_accept(listener)
        except OSError:  # its caller has gone, or there is no descriptor to spare
            places.release()
            await asyncio.sleep(_RETRY_SECONDS)
            continue
        tasks.add(task := loop.create_task(_serve(accepted, server)))
        task.add_done_callback(tasks.discard)
        task.add_done_callback(lambda _: places.release())


async def _serve(accepted: socket.socket, server: uvicorn.Server) -> None:
    with contextlib.suppress(OSError):  # as from a failed TLS handshake
        _, connection = await asyncio.get_running_loop().connect_accepted_socket(
            lambda: _Connection(server),
            accepted,
            ssl=server.config.ssl,
            ssl_handshake_timeout=_IDLE_SECONDS if server.config.ssl else None,
        )
        await connection.watch()
