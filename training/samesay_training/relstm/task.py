"""What a Re-LSTM learns from: labelled pairs, and pairs that a teacher has scored."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from samesay_methods.metrics import pair_figures
from samesay_models.relstm import padded
from samesay_models.tokens import Tokens
from samesay_training.loop import by_length
from samesay_training.relstm.network import ReLstm

_AUTOENCODER_WEIGHT = 0.1


@dataclass(frozen=True)
class RelstmTask:
    model: ReLstm
    items: Sequence[Tokens]
    targets: NDArray[np.float32]  # for each item: its label and the teacher's chance, or NaN
    held_out: Sequence[Tokens]
    held_out_labels: Sequence[float]
    batch_size: int

    def batches(self, random: np.random.Generator) -> list[list[int]]:
        """Every labelled pair, and as many of the teacher's."""
        is_extra = np.isnan(self.targets[:, 0])
        labelled = np.flatnonzero(~is_extra)
        extra = random.permutation(np.flatnonzero(is_extra))[: len(labelled)]
        chosen = np.concatenate((labelled, extra))
        lengths = [_longer_side(self.items[number]) for number in chosen]
        return [chosen[batch].tolist() for batch in by_length(lengths, self.batch_size, random)]

    def loss(self, batch: list[int]) -> torch.Tensor:
        logits, rebuilding = _forward(self.model, [self.items[number] for number in batch])
        targets = torch.tensor(self.targets[batch], device=logits.device)
        known = ~targets.isnan()
        losses = functional.binary_cross_entropy_with_logits(
            logits, targets.nan_to_num(), known.float(), reduction="sum"
        )
        return losses / len(batch) + _AUTOENCODER_WEIGHT * rebuilding

    def validate(self) -> float:
        logits = logits_of(self.model, self.held_out)[:, 0].tolist()
        return pair_figures(logits, self.held_out_labels, 0)["auc"] or 0


def logits_of(model: ReLstm, items: Sequence[Tokens], batch_size: int = 256) -> NDArray[np.float32]:
    """For each pair, the logits of the label and of the teacher."""
    logits = np.empty((len(items), 2), np.float32)
    with torch.no_grad():
        for batch in by_length([_longer_side(item) for item in items], batch_size):
            logits[batch] = _forward(model, [items[number] for number in batch])[0].cpu().numpy()
    return logits


def _forward(model: ReLstm, items: Sequence[Tokens]) -> tuple[torch.Tensor, torch.Tensor]:
    device = model.vectors.device
    inputs = {name: torch.from_numpy(array).to(device) for name, array in padded(items).items()}
    outputs: tuple[torch.Tensor, torch.Tensor] = model(**inputs)
    return outputs


def _longer_side(item: Tokens) -> int:
    second = int(item[1].sum())
    return max(second, item.shape[1] - second)
