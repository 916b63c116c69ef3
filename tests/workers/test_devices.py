import asyncio

import numpy as np
import onnx.parser
import onnxruntime
import pytest

from samesay_models import runtime
from samesay_models.bert import run_bert
from samesay_models.bundle import GRAPH
from samesay_models.errors import DeviceError
from samesay_models.runtime import CUDA, BoundSession, count_gpus, open_session
from samesay_workers.starting import open_pool

pytestmark = pytest.mark.skipif(
    CUDA in onnxruntime.get_available_providers(), reason="CUDA is installed"
)


def test_cuda_is_refused_where_it_cannot_load():
    async def run():
        async with open_pool("cuda"):
            pass

    with pytest.raises(DeviceError, match="onnxruntime-gpu"):
        asyncio.run(run())


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_the_runtimes_silent_fall_back_to_the_cpu_is_caught(tiny, monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    with pytest.raises(DeviceError, match="could not load CUDA"):
        open_session(tiny["encoder"] / GRAPH, gpu=0)


def test_a_gpu_counts_only_if_it_runs_a_real_graph(monkeypatch):
    def on_one_gpu(graph, gpu):
        assert gpu == 0
        assert {"MatMul", "ReduceSum"} <= {
            n.op_type for n in onnx.load_from_string(graph).graph.node
        }
        return open_session(graph)

    class WithoutCudnn:
        def run(self, *_):
            raise RuntimeError("libcudnn.so.9: cannot open shared object file")

    monkeypatch.setattr(runtime, "open_session", on_one_gpu)
    assert count_gpus() == 1
    monkeypatch.setattr(runtime, "open_session", lambda graph, gpu: WithoutCudnn())
    with pytest.raises(DeviceError, match="libcudnn"):
        count_gpus()


def test_io_binding_gives_what_a_plain_run_does_as_shapes_change(tiny):
    plain = open_session(tiny["encoder"] / GRAPH)
    bound = BoundSession(open_session(tiny["encoder"] / GRAPH), None)
    for lengths in ((4, 9), (3,), (20, 5, 7)):
        items = [np.array([np.arange(4, 4 + n), np.zeros(n)], np.int32) for n in lengths]
        np.testing.assert_array_equal(run_bert(bound, items), run_bert(plain, items))
