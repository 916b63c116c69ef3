"""A small way to write an ONNX graph as ordinary expressions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

_OPSETS = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
_IR_VERSION = 10


class GraphBuilder:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def op(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Adds a node and names its output. An input is a name, or else a constant."""
        domain, _, name = operator.rpartition(".")
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{name}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(name, names, [output], domain=domain, **attributes))
        return output

    def model(
        self, inputs: Mapping[str, tuple[int, Sequence[str]]], output: str
    ) -> onnx.ModelProto:
        """The graph, given each input's type and axis names, and its one fp32 output."""
        graph = helper.make_graph(
            self._nodes,
            "samesay",
            [helper.make_tensor_value_info(name, *form) for name, form in inputs.items()],
            [helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None)],
            self._constants,
        )
        return helper.make_model(graph, opset_imports=_OPSETS, ir_version=_IR_VERSION)

    def _constant(self, value: Any) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
