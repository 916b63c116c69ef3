"""The worker process: `python -m samesay_workers.process SOCKET DEVICE`.

DEVICE is `cpu`, a GPU's number, or `probe` to report how many GPUs work and then exit. A worker
holds no user state, and ends when its parent's side of the socket closes.
"""

import contextlib
import ctypes
import functools
import pickle
import signal
import socket
import sys
from pathlib import Path
from typing import Any

from samesay_models.bert import run_bert
from samesay_models.errors import DeviceError
from samesay_models.relstm import run_relstm
from samesay_models.runtime import count_gpus, open_session
from samesay_workers.errors import WorkerError
from samesay_workers.protocol import HEADER, Graph, frame, unpack

_SET_PARENT_DEATH_SIGNAL = 1
_RUNNERS = {"bert": run_bert, "relstm": run_relstm}


def serve(parent: socket.socket, gpu: int | None) -> None:
    @functools.cache
    def session(graph: Graph) -> Any:
        return open_session(Path(graph.path), gpu, graph.unsigned)

    parent.sendall(frame(None))
    requests = parent.makefile("rb")
    while header := requests.read(HEADER.size):
        fields, packed = pickle.loads(requests.read(*HEADER.unpack(header)))
        graph, batch = Graph(*fields), unpack(packed)
        reply: object
        try:
            reply = _RUNNERS[graph.family](session(graph), batch)
        except Exception as error:
            reply = WorkerError(str(error))
        parent.sendall(frame(reply))


def probe(parent: socket.socket) -> None:
    try:
        parent.sendall(frame(count_gpus()))
    except DeviceError as error:
        parent.sendall(frame(error))


if __name__ == "__main__":
    descriptor, device = sys.argv[1:]
    if sys.platform == "linux":  # a hung worker would never see its socket close
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, int(signal.SIGKILL))
    with socket.socket(fileno=int(descriptor)) as link, contextlib.suppress(ConnectionError):
        if device == "probe":
            probe(link)
        else:
            serve(link, None if device == "cpu" else int(device))
