"""Puts any encoder's cosines on one scale, so that no weight or constant depends on the encoder."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from samesay_methods.compiled import compiled

_LEAST_STEP = 0.005


class CosineScale(NamedTuple):
    """The cosines that an encoder typically gives to three kinds of pair."""

    unrelated: float
    reworded: float
    same: float

    @classmethod
    def measured(
        cls,
        unrelated: NDArray[np.floating],
        reworded: NDArray[np.floating],
        same: float,
        deviations: float,
    ) -> Self:
        """`reworded` is kept so many standard deviations above `unrelated`, or else the noise of
        an encoder that can't read a language would pass for likeness.
        """
        low, noise = float(unrelated.mean()), float(unrelated.std())
        middle = max(float(reworded.mean()), low + deviations * noise, low + _LEAST_STEP)
        return cls(low, middle, max(same, middle + deviations * noise / 5, middle + _LEAST_STEP))

    def standard(self, cosine: float) -> float:
        return cosine if self is STANDARD else standardised(cosine, *self)

    def raw(self, standard: float) -> float:
        return standard if self is STANDARD else min(float(np.interp(standard, STANDARD, self)), 1)


STANDARD = CosineScale(0.05, 0.8, 1.0)
"""As an encoder's scale, it leaves cosines as they are."""
_UNRELATED, _REWORDED, _SAME = STANDARD


@compiled(float, float, float, float)
def standardised(cosine: float, unrelated: float, reworded: float, same: float) -> float:
    """Linear on each side of `reworded`."""
    if cosine < reworded:
        slope = (_REWORDED - _UNRELATED) / (reworded - unrelated)
    else:
        slope = (_SAME - _REWORDED) / (same - reworded)
    return min(max(_REWORDED + slope * (cosine - reworded), -1.0), 1.0)
