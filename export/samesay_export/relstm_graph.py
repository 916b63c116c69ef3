"""Builds the ONNX graph of a Re-LSTM from its weights.

Texts 2n and 2n + 1 are a pair. The backward direction reads each text reversed within its own
length, so padding comes last in both directions and never reaches a word.
"""

from collections.abc import Mapping

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto

from samesay_export.builder import GraphBuilder

MASKED = -10_000.0
SMALLEST_NORM = 1e-6

_INPUTS = {
    "ids": (TensorProto.INT64, ["texts", "length"]),
    "weights": (TensorProto.FLOAT, ["texts", "length", "two"]),
    "mask": (TensorProto.BOOL, ["texts", "length"]),
}


def build_relstm_graph(
    weights: Mapping[str, NDArray[np.float32]], refined: bool
) -> onnx.ModelProto:
    return _ReLstmGraph(weights, refined).build()


class _ReLstmGraph:
    def __init__(self, weights: Mapping[str, NDArray[np.float32]], refined: bool) -> None:
        self._builder = GraphBuilder()
        self._op = op = self._builder.op
        self._weights = weights
        self._refined = refined
        self._count = op("Shape", "ids", end=1)
        texts = op("Range", 0, op("Squeeze", self._count), 1)
        self._others = op("BitwiseXor", texts, 1)
        self._padding = op("Where", "mask", np.float32(0), np.float32(MASKED))
        self._others_padding = op("Unsqueeze", op("Gather", self._padding, self._others), [1])

        # Seen as [texts × length] rows: the row that each direction reads at each step.
        lengths = op("ReduceSum", op("Cast", "mask", to=TensorProto.INT64), [1])
        length = op("Squeeze", op("Shape", "ids", start=1))
        places = op("Range", 0, length, 1)
        mirrored = op("Where", "mask", op("Sub", op("Sub", lengths, 1), places), places)
        starts = op("Unsqueeze", op("Mul", texts, length), [1])
        self._reads = [op("Transpose", op("Add", starts, p)) for p in (places, mirrored)]
        # And, seen as [length × texts] rows, the output that each direction gave for each word.
        column = op("Unsqueeze", texts, [1])
        self._writes = [op("Add", op("Mul", p, self._count), column) for p in (places, mirrored)]
        last_step = op("Mul", op("Sub", op("Squeeze", lengths, [1]), 1), self._count)
        self._ends = op("Add", last_step, texts)

    def build(self) -> onnx.ModelProto:
        op = self._op
        words = op("Gather", self._weights["vectors"], "ids")
        first = op("Concat", words, *self._attend(words, 0), "weights", axis=2)
        outputs = self._by_word(self._layer(first, "first"))
        dense = op("Concat", outputs, first, *self._attend(outputs, 1), "weights", axis=2)
        steps = self._layer(op("Relu", self._linear(dense, "narrow")), "second")
        if self._refined:
            padded = op("Add", self._by_word(steps), op("Unsqueeze", self._padding, [2]))
            texts = op("ReduceMax", padded, [1], keepdims=0)
        else:
            texts = op("Concat", *(op("Gather", own, self._ends) for own in steps), axis=1)
        a, b = (op("Slice", texts, [side], self._count, [0], [2]) for side in (0, 1))
        pair = op("Concat", op("Add", a, b), op("Abs", op("Sub", a, b)), op("Mul", a, b), axis=1)
        logits = self._linear(op("Relu", self._linear(pair, "hidden")), "output")
        return self._builder.model(_INPUTS, op("Reshape", logits, [-1]))

    def _attend(self, states: str, level: int) -> list[str]:
        op = self._op
        norms = op("Max", op("ReduceL2", states, [2]), np.float32(SMALLEST_NORM))
        units = op("Div", states, norms)
        cosines = op(
            "com.microsoft.FusedMatMul", units, op("Gather", units, self._others), transB=1
        )
        cosines = op("Add", cosines, self._others_padding)
        shares = op("Softmax", op("Mul", cosines, np.exp(self._weights["sharpness"][level])))
        context = op("MatMul", shares, op("Gather", states, self._others))
        if not self._refined:
            return [context]
        return [op("Abs", op("Sub", states, context)), op("ReduceMax", cosines, [2])]

    def _layer(self, inputs: str, name: str) -> list[str]:
        """Each direction's outputs, as [length × texts] rows in the order of its steps."""
        return [self._direction(self._op("Flatten", inputs, axis=2), name, n) for n in (0, 1)]

    def _direction(self, rows: str, name: str, direction: int) -> str:
        op = self._op
        input_gates, state_gates, gate_bias, m_c, w_c, b_c = (
            self._weights[f"{name}.{part}"][direction]
            for part in ("input_gates", "state_gates", "gate_bias", "m_c", "w_c", "b_c")
        )
        size = w_c.shape[1]
        # What depends on the input alone is one product over all steps, outside the loop.
        read = op("Gather", rows, self._reads[direction])
        gate_inputs = op("Add", op("MatMul", read, input_gates), gate_bias)
        cell_inputs = op("Add", op("MatMul", read, m_c @ w_c), b_c)

        step = GraphBuilder(f"{name}{direction}_")
        state = step.op("Concat", "o", "c", axis=1)
        gates = step.op("Sigmoid", step.op("Gemm", state, state_gates, "gate_input"))
        r, u = (step.op("Slice", gates, [n * size], [(n + 1) * size], [1]) for n in (0, 1))
        kept = step.op("Mul", step.op("Concat", r, r, axis=1), state)
        c = step.op("Tanh", step.op("Gemm", kept, w_c, "cell_input"))
        o = step.op("Add", "o", step.op("Mul", u, step.op("Sub", c, "o")))
        zeros = op("ConstantOfShape", op("Concat", self._count, [size], axis=0))
        outputs = self._builder.scan(
            step,
            {"o": (zeros, o), "c": (zeros, c)},
            {"gate_input": gate_inputs, "cell_input": cell_inputs},
            step.op("Identity", o),
        )
        return op("Flatten", outputs, axis=2)

    def _by_word(self, steps: list[str]) -> str:
        both = (self._op("Gather", *own) for own in zip(steps, self._writes, strict=True))
        return self._op("Concat", *both, axis=2)

    def _linear(self, rows: str, name: str) -> str:
        product = self._op("MatMul", rows, self._weights[f"{name}.weight"].T)
        return self._op("Add", product, self._weights[f"{name}.bias"])
