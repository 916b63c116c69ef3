"""Builds a padding-free ONNX graph from a checkpoint's weights.

All tokens of a batch flow as one [tokens, width] matrix. Only attention gathers them into a padded
grid. Every step works within one token or one text, so no output depends on the rest of its batch.
"""

import math
import re

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto

from samesay_export.builder import GraphBuilder
from samesay_export.checkpoint import Checkpoint, check_labels, first_position
from samesay_models.bundle import Precision

Weights = NDArray[np.float32]

_INPUTS = {
    "ids": (TensorProto.INT64, ["tokens"]),
    "types": (TensorProto.INT64, ["tokens"]),
    "texts": (TensorProto.INT64, ["tokens"]),  # the text that each token belongs to
    "positions": (TensorProto.INT64, ["tokens"]),  # and its place in that text
    "grid": (TensorProto.INT64, ["batch", "length"]),  # the token at each place of each text
    "mask": (TensorProto.BOOL, ["batch", "length"]),
}
_MASKED = -30_000.0  # fits fp16
_INT8_MAX = 127
_DEEPEST_ACTIVATION = np.float32(0.171)  # GELU never falls further below zero
_ZERO_POINT = np.uint8(128)
_NEGATIVE_LABEL = re.compile(r"no|neg|dis|diff|un|ir|false", re.IGNORECASE)


def build_graph(checkpoint: Checkpoint, precision: Precision) -> onnx.ModelProto:
    return _BertGraph(checkpoint, precision).build()


class _BertGraph:
    def __init__(self, checkpoint: Checkpoint, precision: Precision) -> None:
        self._builder = GraphBuilder()
        self._op = op = self._builder.op
        self._checkpoint = checkpoint
        self._config = checkpoint.config
        self._quantised = precision == "int8"
        self._float = np.float16 if precision == "fp16" else np.float32
        self._heads = heads = self._config["num_attention_heads"]
        self._width = self._config["hidden_size"]
        self._head_width = self._width // heads

        # Seen as rows of one head each, a token's Q, K and V are 3 × heads rows in a run. One
        # Gather then both pads and transposes them to [batch, heads, length, head width].
        head = np.arange(heads)
        run = op("Mul", op("Unsqueeze", "grid", [1]), 3 * heads)
        self._qkv_rows = [op("Add", run, (head + part * heads)[:, None]) for part in range(3)]
        text_head = op("Add", op("Mul", op("Unsqueeze", "texts", [1]), heads), head)
        text_head_start = op("Mul", text_head, op("Shape", "grid", start=1))
        self._context_rows = op("Add", text_head_start, op("Unsqueeze", "positions", [1]))
        bias = op("Where", "mask", self._float(0), self._float(_MASKED))
        self._padding_bias = op("Unsqueeze", bias, [1, 2])
        self._zero_points = self._zero_points_for("ids")

    def build(self) -> onnx.ModelProto:
        hidden = self._embeddings()
        layers = self._config["num_hidden_layers"]
        for number in range(layers):
            first_only = number == layers - 1 and self._checkpoint.head != "mean"
            hidden = self._layer(hidden, f"encoder.layer.{number}", first_only)
        if self._float is not np.float32:
            hidden = self._op("Cast", hidden, to=TensorProto.FLOAT)
        output = self._logit(hidden) if self._checkpoint.kind == "pair" else self._vector(hidden)
        return self._builder.model(_INPUTS, output)

    def _embeddings(self) -> str:
        op = self._op
        words, positions, types = (
            self._checkpoint.weight(f"embeddings.{table}_embeddings.weight")
            for table in ("word", "position", "token_type")
        )
        if self._quantised:
            table, scales = _quantise(words, axis=1)
            rows = op("Cast", op("Gather", table, "ids"), to=TensorProto.FLOAT)
            total = op("Mul", rows, op("Gather", scales, "ids"))
        else:
            total = op("Gather", words.astype(self._float), "ids")
        positions = positions[first_position(self._config) :]
        total = op("Add", total, op("Gather", positions.astype(self._float), "positions"))
        types = types[[0, 0]] if len(types) == 1 else types  # RoBERTa has one type for both sides
        total = op("Add", total, op("Gather", types.astype(self._float), "types"))
        return self._layer_norm(total, "embeddings.LayerNorm")

    def _layer(self, hidden: str, name: str, first_only: bool) -> str:
        """One encoder layer. With `first_only`, it gives only each text's first token."""
        op = self._op
        context, value_bias = self._attention(hidden, f"{name}.attention.self", first_only)
        if first_only:
            hidden = op("Gather", hidden, op("Gather", "grid", 0, axis=1))
            self._zero_points = self._zero_points_for(hidden)
        weight, bias = self._dense(f"{name}.attention.output.dense")
        # Attention weights sum to one, so V's bias passes straight through to this one.
        attended = self._affine(context, weight, bias + weight @ value_bias)
        hidden = self._layer_norm(op("Add", attended, hidden), f"{name}.attention.output.LayerNorm")
        inner = self._activation(hidden, *self._dense(f"{name}.intermediate.dense"))
        output = self._affine(inner, *self._dense(f"{name}.output.dense"), is_activated=True)
        return self._layer_norm(op("Add", output, hidden), f"{name}.output.LayerNorm")

    def _attention(self, hidden: str, name: str, first_only: bool) -> tuple[str, Weights]:
        op = self._op
        query_weight, query_bias = self._dense(f"{name}.query")
        key_weight, _ = self._dense(f"{name}.key")  # softmax cancels K's bias
        value_weight, value_bias = self._dense(f"{name}.value")
        product = self._product(hidden, np.concatenate((query_weight, key_weight, value_weight)))
        by_head = op("Reshape", product, [-1, self._head_width])
        query, key, value = (op("Gather", by_head, rows) for rows in self._qkv_rows)
        query = op("Add", query, query_bias.reshape(self._heads, 1, -1).astype(self._float))
        scale = 1 / math.sqrt(self._head_width)
        scores = op("com.microsoft.FusedMatMul", query, key, transB=1, alpha=scale)
        context = op("MatMul", op("Softmax", op("Add", scores, self._padding_bias)), value)
        if first_only:
            context = op("Gather", context, 0, axis=2)
        else:
            rows = op("Reshape", context, [-1, self._head_width])
            context = op("Gather", rows, self._context_rows)
        return op("Reshape", context, [-1, self._width]), value_bias

    def _activation(self, hidden: str, weight: Weights, bias: Weights) -> str:
        function = self._config["hidden_act"]
        if function == "relu":
            return self._op("Relu", self._affine(hidden, weight, bias))
        approximate = "none" if function == "gelu" else "tanh"
        return self._op("Gelu", self._affine(hidden, weight, bias), approximate=approximate)

    def _affine(self, rows: str, weight: Weights, bias: Weights, is_activated: bool = False) -> str:
        return self._op("Add", self._product(rows, weight, is_activated), bias.astype(self._float))

    def _product(self, rows: str, weight: Weights, is_activated: bool = False) -> str:
        op = self._op
        if not self._quantised:
            return op("MatMul", rows, weight.T.astype(self._float))
        # A scale for each token: one for a whole batch would let texts change each other's scores.
        largest = op("ReduceMax", rows if is_activated else op("Abs", rows), [1], keepdims=0)
        if is_activated:  # which saves a pass over the widest rows
            largest = op("Max", largest, _DEEPEST_ACTIVATION)
        scales = op("Mul", largest, np.float32(1 / _INT8_MAX))
        levels = op("QuantizeLinear", rows, scales, self._zero_points, axis=0)
        weight_levels, weight_scales = _quantise(weight.T, axis=0)
        product = op(
            "com.microsoft.MatMulIntegerToFloat",
            *(levels, weight_levels, np.float32(1), weight_scales[0], _ZERO_POINT, np.int8(0)),
        )
        return op("Mul", product, op("Unsqueeze", scales, [1]))

    def _zero_points_for(self, rows: str) -> str:
        if not self._quantised:
            return ""
        return self._op("Expand", _ZERO_POINT, self._op("Shape", rows, end=1))

    def _layer_norm(self, rows: str, name: str) -> str:
        gain, bias = (values.astype(self._float) for values in self._dense(name))
        epsilon = float(self._config.get("layer_norm_eps", 1e-12))
        return self._op("LayerNormalization", rows, gain, bias, epsilon=epsilon)

    def _vector(self, hidden: str) -> str:
        op = self._op
        if self._checkpoint.head == "mean":
            present = op("Unsqueeze", op("Cast", "mask", to=TensorProto.FLOAT), [2])
            padded = op("Mul", op("Gather", hidden, "grid"), present)
            hidden = op("Gather", op("CumSum", padded, 1), -1, axis=1)  # sums in one fixed order
        return op("Div", hidden, op("ReduceL2", hidden, [1]))

    def _logit(self, first_tokens: str) -> str:
        """The log-odds that the pair says the same. The head always stays in fp32."""
        is_bert = self._config["model_type"] == "bert"
        pooler = self._dense("pooler.dense" if is_bert else "classifier.dense")
        weight, bias = self._dense("classifier" if is_bert else "classifier.out_proj")
        check_labels(len(bias))
        if len(bias) == 2:  # a softmax over two logits is the sigmoid of their difference
            second_label = self._config.get("id2label", {}).get("1", "")
            is_flipped = _NEGATIVE_LABEL.match(str(second_label))
            signs = np.array([[1, -1] if is_flipped else [-1, 1]], np.float32)
            weight, bias = signs @ weight, signs @ bias
        pooled = self._op("Tanh", self._op("Gemm", first_tokens, *pooler, transB=1))
        return self._op("Reshape", self._op("Gemm", pooled, weight, bias, transB=1), [-1])

    def _dense(self, name: str) -> tuple[Weights, Weights]:
        return self._checkpoint.weight(f"{name}.weight"), self._checkpoint.weight(f"{name}.bias")


def _quantise(matrix: Weights, axis: int) -> tuple[NDArray[np.int8], Weights]:
    """Symmetric int8 levels, and a scale for each line along `axis`."""
    scales = np.maximum(np.abs(matrix).max(axis=axis, keepdims=True), 1e-12) / _INT8_MAX
    return np.rint(matrix / scales).astype(np.int8), scales.astype(np.float32)
