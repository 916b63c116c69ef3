"""The Re-LSTM network. Equation numbers are the paper's."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from samesay_export.relstm_graph import MASKED, SMALLEST_NORM

_ADJUSTED_WORDS = 3_000  # the commonest. Rarer words keep their vectors, as unseen ones must
_FIRST_SHARPNESS = 10.0
_DROPOUT = 0.2


@dataclass(frozen=True)
class Shape:
    hidden: int
    narrow: int  # the autoencoder's code
    refined: bool  # sharper attention that reports differences, and pooling by the maximum


class TwoGateLayer(nn.Module):
    """Equations 12 to 15. Each weight has one slice for each direction."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__()

        def weight(rows: int, columns: int) -> nn.Parameter:
            return nn.Parameter(torch.randn(2, rows, columns) / math.sqrt(2 * rows))

        self.input_gates, self.state_gates = weight(width, 2 * size), weight(2 * size, 2 * size)
        self.m_c, self.w_c = weight(width, 2 * size), weight(2 * size, size)
        self.gate_bias = nn.Parameter(torch.zeros(2, 1, 2 * size))
        self.b_c = nn.Parameter(torch.zeros(2, 1, size))

    def forward(self, inputs: Tensor) -> Tensor:
        """From [2, steps, texts, width] to O, as [2, steps, texts, size]."""
        rows, grid = inputs.flatten(1, 2), inputs.shape[1:3]
        gate_inputs = torch.baddbmm(self.gate_bias, rows, self.input_gates).view(2, *grid, -1)
        cell_inputs = torch.baddbmm(self.b_c, rows, self.m_c @ self.w_c).view(2, *grid, -1)
        o = c = torch.zeros_like(cell_inputs[:, 0])
        outputs = []
        for gate_input, cell_input in zip(
            gate_inputs.unbind(1), cell_inputs.unbind(1), strict=True
        ):
            state = torch.cat((o, c), -1)
            r, u = torch.baddbmm(gate_input, state, self.state_gates).sigmoid().chunk(2, -1)
            c = torch.baddbmm(cell_input, torch.cat((r, r), -1) * state, self.w_c).tanh()
            o = torch.lerp(o, c, u)
            outputs.append(o)
        return torch.stack(outputs, 1)


class ReLstm(nn.Module):
    """Texts 2n and 2n + 1 are a pair. It gives a logit for the label, and one for a teacher."""

    vectors: Tensor

    def __init__(self, shape: Shape, vectors: Tensor) -> None:
        super().__init__()
        self.shape = shape
        width, both = vectors.shape[1], 2 * shape.hidden
        first = 2 * width + shape.refined + 2
        dense = first + 2 * both + shape.refined + 2
        self.register_buffer("vectors", vectors)
        self.adjustments = nn.Embedding(_ADJUSTED_WORDS + 1, width, padding_idx=_ADJUSTED_WORDS)
        nn.init.zeros_(self.adjustments.weight)
        sharpness = math.log(_FIRST_SHARPNESS) if shape.refined else 0.0
        self.sharpness = nn.Parameter(torch.full((2,), sharpness), requires_grad=shape.refined)
        self.first: nn.Module = TwoGateLayer(first, shape.hidden)
        self.narrow, self.widen = nn.Linear(dense, shape.narrow), nn.Linear(shape.narrow, dense)
        self.second: nn.Module = TwoGateLayer(shape.narrow, shape.hidden)
        self.hidden, self.output = nn.Linear(3 * both, both), nn.Linear(both, 2)

    def forward(self, ids: Tensor, weights: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The logits, and while training the autoencoder's loss."""
        words = self.embed(ids)
        if torch.is_autocast_enabled(ids.device.type):
            words, weights = words.bfloat16(), weights.bfloat16()
        first = torch.cat((words, *self.attend(words, mask, 0), weights), -1)
        outputs = _both_ways(self.first, self._dropped(first), mask)
        dense = torch.cat((outputs, first, *self.attend(outputs, mask, 1), weights), -1)  # 17
        code = self.narrow(self._dropped(dense)).relu()
        texts = self._aggregate(_both_ways(self.second, code, mask), mask)
        a, b = texts[0::2], texts[1::2]
        pair = self._dropped(torch.cat((a + b, (a - b).abs(), a * b), -1))
        logits = self.output(self._dropped(self.hidden(pair).relu())).float()
        if not self.training:
            return logits, logits.new_zeros(())
        # Each text's first word is a large enough sample, and is never padding.
        return logits, functional.mse_loss(self.widen(code[:, 0]), dense[:, 0].detach())

    def embed(self, ids: Tensor) -> Tensor:
        adjustments: Tensor = self.adjustments(ids.clamp(max=_ADJUSTED_WORDS))
        return functional.embedding(ids, self.vectors) + adjustments

    def attend(self, states: Tensor, mask: Tensor, level: int) -> list[Tensor]:
        """Equation 11: each word's view of the other text."""
        units = functional.normalize(states, dim=-1, eps=SMALLEST_NORM).to(states.dtype)
        cosines = units @ _other_side(units).mT + MASKED * ~_other_side(mask)[:, None]
        context = (cosines * self.sharpness[level].exp()).softmax(-1) @ _other_side(states)
        if not self.shape.refined:
            return [context]
        return [(states - context).abs(), cosines.amax(-1, keepdim=True).to(states.dtype)]

    def _aggregate(self, outputs: Tensor, mask: Tensor) -> Tensor:
        if self.shape.refined:
            return (outputs + (MASKED * ~mask[..., None]).to(outputs.dtype)).max(1).values
        forward, backward = outputs.chunk(2, -1)
        last = forward[torch.arange(len(mask)), mask.sum(1) - 1]
        return torch.cat((last, backward[:, 0]), -1)  # 18

    def _dropped(self, values: Tensor) -> Tensor:
        """The same features go from every word of a text."""
        if not self.training:
            return values
        ones = values.new_ones(len(values), *[1] * (values.dim() - 2), values.shape[-1])
        return values * functional.dropout(ones, _DROPOUT)


def _other_side(values: Tensor) -> Tensor:
    return values.view(-1, 2, *values.shape[1:]).flip(1).flatten(0, 1)


def _both_ways(layer: nn.Module, inputs: Tensor, mask: Tensor) -> Tensor:
    """Each text is reversed within its own length, so padding comes last in both directions."""
    count, length = mask.shape
    places = torch.arange(length, device=mask.device).expand(count, length)
    steps = torch.stack((places, torch.where(mask, mask.sum(1, keepdim=True) - 1 - places, places)))
    texts = torch.arange(count, device=mask.device)[:, None]
    outputs = layer(_rows(inputs, (texts * length + steps).mT))
    directions = torch.arange(2, device=mask.device)[:, None, None]
    return _rows(outputs, ((directions * length + steps) * count + texts).permute(1, 2, 0)).flatten(
        2
    )


def _rows(values: Tensor, rows: Tensor) -> Tensor:
    return functional.embedding(rows, values.flatten(0, -2))
