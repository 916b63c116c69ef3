"""Keeps a process's memory near what it holds, and its garbage collections few."""

import ctypes
import gc
import platform

_OBJECTS_PER_COLLECTION = 50_000
_M_ARENA_MAX = -8
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def set_up() -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    if _glibc:  # or each thread that ever stored a large write would keep an arena of that size
        _glibc.mallopt(_M_ARENA_MAX, 1)


def give_back() -> None:
    """Returns freed memory to the system."""
    if _glibc:
        _glibc.malloc_trim(0)
