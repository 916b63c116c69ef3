"""Opens ONNX Runtime sessions. This is the only module that loads the runtime."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library loads

import numpy as np
import onnxruntime as ort

from samesay_models.errors import DeviceError

CUDA = "CUDAExecutionProvider"
_ERRORS_ONLY = 3
# The runtime loads cuBLAS and cuDNN only when an operator needs them, as these of BERT's do.
_PROBE = """
<ir_version: 10, opset_import: ["": 17]>
probe (float16[a, b, b] x) => (float16[a, b] y) {
    product = MatMul(x, x)
    shares = Softmax(product)
    axes = Constant<value = int64[1] {1}>()
    y = ReduceSum<keepdims = 0>(shares, axes)
}
"""
_SLOW_FUSIONS = ["SkipLayerNormFusion", "BiasGeluFusion"]  # slower on a CPU than their parts


def open_session(graph: Path | bytes, gpu: int | None = None, unsigned: bool = False) -> Any:
    """A one-thread session on the CPU, or a session on the GPU with that number.

    `unsigned` multiplies int8 weights as u8 × u8, which is slower but can't saturate.
    """
    options = _options()
    options.add_session_config_entry("session.x64quantprecision", str(int(unsigned)))
    if gpu is None:
        return ort.InferenceSession(
            graph, options, providers=["CPUExecutionProvider"], disabled_optimizers=_SLOW_FUSIONS
        )
    if CUDA not in ort.get_available_providers():
        raise DeviceError(
            "this build of ONNX Runtime has no CUDA provider; "
            "install onnxruntime-gpu in place of onnxruntime"
        )
    ort.preload_dlls()
    session = ort.InferenceSession(graph, options, providers=[(CUDA, {"device_id": gpu})])
    if CUDA not in session.get_providers():  # the runtime falls back to the CPU without an error
        raise DeviceError(f"ONNX Runtime could not load CUDA for GPU {gpu}")
    session.disable_fallback()
    return session


class BoundSession:
    """Runs a session with its inputs copied to the device ahead, and one output copied back."""

    def __init__(self, session: Any, gpu: int | None) -> None:
        self._session, self._device = session, ("cpu", 0) if gpu is None else ("cuda", gpu)
        self._binding = session.io_binding()
        self._output = session.get_outputs()[0].name

    def run(self, _: None, inputs: Mapping[str, Any]) -> list[Any]:
        for name, array in inputs.items():
            self._binding.bind_cpu_input(name, np.ascontiguousarray(array))
        self._binding.bind_output(self._output, *self._device)  # anew, as its shape has changed
        self._session.run_with_iobinding(self._binding)
        return list(self._binding.copy_outputs_to_cpu())


def count_gpus() -> int:
    """How many GPUs run a graph. Raises DeviceError, with the cause, if none does."""
    import onnx.parser

    count, probe = 0, onnx.parser.parse_model(_PROBE).SerializeToString()
    while True:
        try:
            open_session(probe, gpu=count).run(None, {"x": np.ones((2, 8, 8), np.float16)})
        except Exception as error:  # the runtime's errors share no base class
            if count == 0:
                raise DeviceError(str(error)) from error
            return count
        count += 1


def save_prepacked(graph: Path, target: Path, weights_name: str) -> None:
    """Saves a graph with its weights also in the kernels' layout, so that processes share them.

    The runtime looks a packed weight up by its content, so another CPU or version packs its own.
    """
    options = _options()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.optimized_model_filepath = str(target)
    for key, value in {
        "session.optimized_model_external_initializers_file_name": weights_name,
        "session.optimized_model_external_initializers_min_size_in_bytes": "1024",
        "session.save_external_prepacked_constant_initializers": "1",
    }.items():
        options.add_session_config_entry(key, value)
    ort.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _options() -> Any:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = _ERRORS_ONLY
    options.enable_mem_pattern = False  # it keeps a plan for every input shape that it has seen
    return options
