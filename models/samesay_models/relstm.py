"""Runs a Re-LSTM graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesay_models.tokens import Tokens


def padded(batch: Sequence[Tokens]) -> dict[str, NDArray[Any]]:
    """The graph's inputs. Texts 2n and 2n + 1 are the two sides of pair n."""
    words = np.concatenate(batch, axis=1)
    pairs = np.arange(len(batch)).repeat([tokens.shape[1] for tokens in batch])
    lengths = np.bincount(2 * pairs + words[1])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids, weights = np.zeros(mask.shape, np.int64), np.zeros((*mask.shape, 2), np.float32)
    ids[mask], weights[mask] = words[0], words[2:].view(np.float32).T
    return {"ids": ids, "weights": weights, "mask": mask}


def run_relstm(session: Any, batch: Sequence[Tokens]) -> NDArray[np.float32]:
    """A logit for each pair."""
    outputs: NDArray[np.float32] = session.run(None, padded(batch))[0]
    return outputs
