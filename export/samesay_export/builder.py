"""A small way to write an ONNX graph as ordinary expressions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

_OPSETS = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
_IR_VERSION = 10


class GraphBuilder:
    def __init__(self, prefix: str = "") -> None:
        """A graph inside another needs a prefix for its names."""
        self._prefix = prefix
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def op(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Adds a node and names its output. An input is a name, or else a constant."""
        domain, _, name = operator.rpartition(".")
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{self._prefix}{name}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(name, names, [output], domain=domain, **attributes))
        return output

    def scan(
        self,
        step: GraphBuilder,
        states: Mapping[str, tuple[str, str]],
        sequences: Mapping[str, str],
        output: str,
    ) -> str:
        """Runs `step` along the first axis of the sequences, and stacks its output.

        The keys are the step's inputs. A state has a first value here, and a next one there.
        """
        firsts, nexts = zip(*states.values(), strict=True)
        body = step._graph(_floats([*states, *sequences]), [*nexts, output])
        stacked = self.op(
            "Scan", *firsts, *sequences.values(), body=body, num_scan_inputs=len(sequences)
        )
        self._nodes[-1].output[:] = [*(f"{stacked}_{name}" for name in states), stacked]
        return stacked

    def model(
        self, inputs: Mapping[str, tuple[int, Sequence[str]]], output: str
    ) -> onnx.ModelProto:
        """The graph, given each input's type and axis names, and its one fp32 output."""
        described = [helper.make_tensor_value_info(name, *form) for name, form in inputs.items()]
        graph = self._graph(described, [output])
        return helper.make_model(graph, opset_imports=_OPSETS, ir_version=_IR_VERSION)

    def _graph(self, inputs: list[onnx.ValueInfoProto], outputs: list[str]) -> onnx.GraphProto:
        name = f"{self._prefix}samesay"
        return helper.make_graph(self._nodes, name, inputs, _floats(outputs), self._constants)

    def _constant(self, value: Any) -> str:
        name = f"{self._prefix}constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def _floats(names: Iterable[str]) -> list[onnx.ValueInfoProto]:
    return [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in names]
