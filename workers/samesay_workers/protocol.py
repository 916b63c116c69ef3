"""What the pool and its processes say to each other: pickles, over private socket pairs."""

import pickle
import select
import socket
import struct
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:  # the template is started before NumPy is loaded
    from samesay_models.bundle import Graph

HEADER = struct.Struct("!Q")


class WorkerSettings(NamedTuple):
    token_budget: int  # of one run of a graph
    cache_bytes: int = 0
    redis: str = ""
    device_socket: str = ""  # of the process that runs graphs, if the worker doesn't
    is_background: bool = False


class DeviceSettings(NamedTuple):
    gpu: int | None  # None runs the graphs on the CPU provider


class RareTables(NamedTuple):
    """Taiwan's words and the units of measure. Unless preloaded, each worker loads its own."""


class Work(NamedTuple):
    """A batch, for a worker."""

    task: Any
    items: Sequence[Any]
    spare_workers: int = 0  # how many others it may ask for help


class Done(NamedTuple):
    outputs: list[Any]  # for each item, its output or its exception
    tally: bytes  # all the worker's counts so far, which the pool reads only when asked


class Log(NamedTuple):
    level: int
    message: str


# In mid-batch, a worker may ask the pool one of these, and the next message is the answer.
class FetchRevision(NamedTuple):
    serial: int
    snapshot_id: int  # the worker has this snapshot,
    segment_count: int  # with so many segments in all


class FetchReference(NamedTuple):
    """For an encoder's vectors of the reference texts: as queries, and as documents."""

    encoder: Graph


class FetchRows(NamedTuple):
    """For the next part of what the job reads from the store. The last answer is None."""


class AskForHelp(NamedTuple):
    """For idle workers to take a part each. The answer has its outputs, or None if none did."""

    task: Any
    parts: Sequence[Sequence[Any]]


def frame(message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(body)) + body


class Link:
    """The blocking end of a socket. Any thread may send."""

    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        self._file = connection.makefile("rb")
        self._poll = select.poll()
        self._poll.register(connection, select.POLLIN)
        self._lock = threading.Lock()

    def send(self, message: object) -> None:
        with self._lock:
            self._socket.sendall(frame(message))

    def wait(self, seconds: float) -> bool:
        """Whether a message has come. The other side sends only one at a time."""
        return bool(self._poll.poll(1000 * seconds))

    def receive(self) -> Any:
        if len(header := self._file.read(HEADER.size)) == HEADER.size:
            (size,) = HEADER.unpack(header)
            if len(body := self._file.read(size)) == size:
                return pickle.loads(body)
        raise ConnectionResetError

    def close(self) -> None:
        self._file.close()
        self._socket.close()
