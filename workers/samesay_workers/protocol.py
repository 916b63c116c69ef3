"""What the pool and its workers say to each other, over a private socket pair."""

import pickle
import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

HEADER = struct.Struct("!Q")


class Graph(NamedTuple):
    """Names a model for a worker, which opens it on first use."""

    path: str
    unsigned: bool = False
    family: str = "bert"


def pack(items: Sequence[NDArray[np.int32]]) -> list[tuple[int, bytes]]:
    """Pickling an array takes many times as long as pickling its bytes."""
    return [(len(item), item.tobytes()) for item in items]


def unpack(packed: list[tuple[int, bytes]]) -> list[NDArray[np.int32]]:
    return [np.frombuffer(content, np.int32).reshape(rows, -1) for rows, content in packed]


def frame(message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(body)) + body
