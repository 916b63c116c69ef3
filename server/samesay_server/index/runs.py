"""An index is a few immutable runs of rows, so that appending never rebuilds the whole."""

from collections.abc import Callable, Sized
from typing import TypeVar

R = TypeVar("R", bound=Sized)

_RATIO = 8


def append_run(
    runs: tuple[R, ...], run: R, merge: Callable[[R, R], R], small: int
) -> tuple[R, ...]:
    """Keeps each run several times larger than the next, so their number grows as a logarithm."""
    while runs and len(runs[-1]) < max(small, _RATIO * len(run)):
        runs, run = runs[:-1], merge(runs[-1], run)
    return (*runs, run)
