"""`where` filters, as lookups of terms that stand for a metadata key and value."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesay_search.index.postings import Postings


def metadata_terms(metadata: Mapping[str, Any]) -> list[str]:
    return [term for key, value in metadata.items() for term in _terms(key, value)]


def filtered(
    live: NDArray[np.bool_], metadata: Postings, where: Mapping[str, Any]
) -> NDArray[np.bool_]:
    """The live rows that pass the filter."""
    allowed = live
    for key, wanted in where.items():
        passing = np.zeros_like(live)
        for term in _terms(key, wanted):
            passing[metadata.rows(term)] = True
        allowed = allowed & passing
    return allowed


def _terms(key: str, value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    # repr keeps 1, "1" and True apart.
    return [f"{key!r}={item!r}" for item in values if isinstance(item, str | int | float)]
