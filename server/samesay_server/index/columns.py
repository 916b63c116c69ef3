"""Arrays that later views extend in place. An earlier view's slice never sees the new rows."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def appended[A: NDArray[Any]](column: A, values: ArrayLike) -> A:
    """Only the newest slice of a column may be extended."""
    new, room = np.asarray(values, column.dtype), column.base
    if not len(new):
        return column
    size = len(column) + len(new)
    if room is None or len(room) < size:
        room = np.empty((2 * size, *new.shape[1:]), column.dtype)  # unused pages cost no memory
        room[: len(column)] = column.reshape(-1, *new.shape[1:])
    room[len(column) : size] = new
    return room[:size]  # type: ignore[return-value]
