"""Compiles the few loops that run for every query, with Numba.

Each is compiled as its module loads, or read from Numba's cache, so that no query waits for it.
"""

from collections.abc import Callable
from typing import Any, cast

import numba

_TYPES = {int: numba.int64, float: numba.float64, bool: numba.boolean}


def array(dtype: str, dimensions: int = 1) -> Any:
    """The type of a contiguous array that a function only reads."""
    return numba.types.Array(getattr(numba, dtype), dimensions, "C", readonly=True)


def compiled[F: Callable[..., Any]](*argument_types: Any, **options: Any) -> Callable[[F], F]:
    """With no types, the function is compiled into each compiled function that calls it."""
    types = tuple(_TYPES.get(kind, kind) for kind in argument_types)
    options |= {"cache": True, "error_model": "numpy"}
    return cast(Callable[[F], F], numba.njit(*[types] * bool(types), **options))


@compiled(fastmath={"reassoc", "contract"})
def dot(a: Any, b: Any) -> float:
    """Free to sum in any order, and so to use vector instructions."""
    total = numba.float32(0)
    for place in range(len(a)):
        total += numba.float32(a[place]) * b[place]
    return total  # type: ignore[no-any-return]
