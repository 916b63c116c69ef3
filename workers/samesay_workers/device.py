"""A process that runs the graphs on one GPU for several workers, each on a thread of its own.

So the weights are on the device once, and as many batches are in flight as there are workers.
"""

import contextlib
import functools
import socket
import threading
from collections.abc import Callable, Mapping
from typing import Any

from samesay_models.bundle import Graph
from samesay_models.runtime import BoundSession, open_session
from samesay_workers.errors import WorkerError
from samesay_workers.protocol import DeviceSettings, Link


def serve(settings: DeviceSettings, listener: socket.socket) -> None:
    lock, opened = threading.Lock(), functools.cache(open_session)

    def bound(graph: Graph) -> BoundSession:
        with lock:
            return BoundSession(opened(graph.path, settings.gpu, graph.unsigned), settings.gpu)

    while True:
        link = Link(listener.accept()[0])
        threading.Thread(target=_answer, args=(link, functools.cache(bound)), daemon=True).start()


def _answer(link: Link, session: Callable[[Graph], BoundSession]) -> None:
    with contextlib.closing(link), contextlib.suppress(ConnectionError):
        while True:
            graph, inputs = link.receive()
            try:
                reply: object = session(graph).run(None, inputs)
            except Exception as error:  # the runtime's errors share no base class
                reply = WorkerError(str(error))
            link.send(reply)


class DeviceSession:
    """Stands for an ONNX Runtime session in a worker."""

    def __init__(self, address: str, graph: Graph) -> None:
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(address)
        self._link, self._graph = Link(connection), graph

    def run(self, _: None, inputs: Mapping[str, Any]) -> Any:
        """If the device's process has died, the worker ends too, and the pool retries its batch."""
        self._link.send((self._graph, inputs))
        if isinstance(reply := self._link.receive(), Exception):
            raise reply
        return reply
