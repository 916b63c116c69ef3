"""Runs a padding-free BERT graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesay_models.tokens import Tokens


def run_bert(session: Any, batch: Sequence[Tokens]) -> NDArray[np.float32]:
    """A unit vector for each text, or a logit for each pair."""
    ids, types = np.concatenate(batch, axis=1, dtype=np.int64)
    lengths = np.array([tokens.shape[1] for tokens in batch])
    mask = np.arange(lengths.max()) < lengths[:, None]
    texts, positions = np.nonzero(mask)
    # Padding points at its own text's first token, so that no text ever touches another.
    starts = np.cumsum(lengths) - lengths
    grid = starts[:, None] + np.arange(mask.shape[1]) * mask
    inputs = {
        "ids": ids,
        "types": types,
        "texts": texts,
        "positions": positions,
        "grid": grid,
        "mask": mask,
    }
    outputs: NDArray[np.float32] = session.run(None, inputs)[0]
    return outputs
