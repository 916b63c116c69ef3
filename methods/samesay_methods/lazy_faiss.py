"""FAISS, which is slow to load, and which no query by the default method needs."""

import functools
from typing import Any

_LEAST_COMPONENTS_FOR_BLAS = 256 * 64


@functools.cache
def load_faiss() -> Any:
    import faiss

    # It uses BLAS, which is seven times faster here, only from this many query components up.
    faiss.cvar.distance_compute_blas_threshold = _LEAST_COMPONENTS_FOR_BLAS
    return faiss
