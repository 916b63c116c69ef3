"""What the pool and its workers say to each other, over a private socket pair."""

import pickle
import struct
from typing import NamedTuple

HEADER = struct.Struct("!Q")


class Graph(NamedTuple):
    """Names a model for a worker, which opens it on first use."""

    path: str
    unsigned: bool = False
    family: str = "bert"


def frame(message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(body)) + body
