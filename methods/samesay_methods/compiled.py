"""Compiles the few loops that run for every query, with Numba.

Each is compiled as its module loads, or read from Numba's cache, so that no query waits for it.
"""

import contextlib
import hashlib
import importlib
import inspect
import sys
from collections.abc import Callable, Iterator
from numbers import Number
from pathlib import Path
from types import CodeType
from typing import Any, cast

import numba
import numpy as np
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

_TYPES = {int: numba.int64, float: numba.float64, bool: numba.boolean}
_LIBRARIES = {"numba", "numpy", *sys.stdlib_module_names}
_BLAS = "scipy.linalg.cython_blas"

# Cached code imports this part of Numba, which would load SciPy just to see whether it is there.
if _BLAS not in sys.modules:
    sys.modules[_BLAS] = None  # type: ignore[assignment]
    importlib.import_module("numba.np.arraymath")
    del sys.modules[_BLAS]


def array(dtype: str, dimensions: int = 1) -> Any:
    """The type of a contiguous array that a function only reads."""
    return numba.types.Array(getattr(numba, dtype), dimensions, "C", readonly=True)


def compiled[F: Callable[..., Any]](*argument_types: Any, **options: Any) -> Callable[[F], F]:
    """With no types, the function is compiled into each compiled function that calls it."""
    types = tuple(_TYPES.get(kind, kind) for kind in argument_types)
    options |= {"error_model": "numpy"}

    def decorate(function: F) -> F:
        if not types:
            return cast(F, numba.njit(**options)(function))
        # Numba names its cache files by this. Alone, it would notice only edits to the function's
        # own file, and go on running the old code of callees in other files.
        function.__qualname__ += f"_{_version(function)}"
        if not _can_cache(function):
            return cast(F, numba.njit(types, **options)(function))
        with _compiler_left_unloaded():
            return cast(F, numba.njit(types, cache=True, **options)(function))

    return decorate


@contextlib.contextmanager
def _compiler_left_unloaded() -> Iterator[None]:
    """Skips the `refresh` with which Numba opens its cache, which imports its whole compiler.

    Cached code needs only the runtime. If the cache lacks it, the compiler refreshes by itself.
    """
    context = cpu_target.target_context

    def start_runtime() -> None:
        del context.refresh
        rtsys.initialize(context)

    context.refresh = start_runtime
    try:
        yield
    finally:
        vars(context).pop("refresh", None)


def _can_cache(function: Callable[..., Any]) -> bool:
    try:
        numba.njit(cache=True)(function)
    except RuntimeError:  # none of Numba's folders is writable
        return False
    return True


def _version(function: Callable[..., Any]) -> str:
    """A digest of all that goes into a function's machine code."""
    digest = hashlib.sha256(numba.__version__.encode() + Path(__file__).read_bytes())
    for part in _inputs(function, set()):
        digest.update(part)
    return digest.hexdigest()[:16]


def _inputs(value: Any, seen: set[Any]) -> Iterator[bytes]:
    """The source files of a function and its callees, and the constants that they read."""
    value = getattr(value, "py_func", value)
    if inspect.isfunction(value):
        if value not in seen and not _is_library(value.__module__):
            seen.add(value)
            yield Path(inspect.getfile(value)).read_bytes()
            for used in _named(value.__globals__, _names(value.__code__), seen=set()):
                yield from _inputs(used, seen)
            yield from _inputs(value.__defaults__, seen)
    elif isinstance(value, tuple):
        for item in value:
            yield from _inputs(item, seen)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape)).encode() + value.tobytes()
    elif isinstance(value, Number | np.bool_ | str | bytes):
        yield repr(value).encode()
    elif isinstance(value, type):
        yield repr((value, getattr(value, "_fields", ()))).encode()


def _named(namespace: dict[str, Any], names: list[str], seen: set[str]) -> Iterator[Any]:
    """The values that have those names, here or in the modules that have them."""
    for value in (namespace[name] for name in names if name in namespace):
        if not inspect.ismodule(value):
            yield value
        elif value.__name__ not in seen and not _is_library(value.__name__):
            seen.add(value.__name__)
            yield from _named(vars(value), names, seen)


def _names(code: CodeType) -> list[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for own in inner for name in _names(own))]


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES


@compiled(fastmath={"reassoc", "contract"})
def dot(a: Any, b: Any) -> float:
    """Free to sum in any order, and so to use vector instructions."""
    total = numba.float32(0)
    for place in range(len(a)):
        total += numba.float32(a[place]) * b[place]
    return total  # type: ignore[no-any-return]
