"""Exports a model for infinity: the plain graph, and one that is fused and then quantised."""

import json
import sys
import tempfile
from pathlib import Path

import onnx
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from optimum.exporters.onnx import main_export


def pooling_of(source):
    config = json.loads(Path(hf_hub_download(source, "1_Pooling/config.json")).read_text())
    return "cls" if config["pooling_mode_cls_token"] else "mean"


def export(source, folder):
    is_encoder = "cross-encoder" not in source
    task = "feature-extraction" if is_encoder else "text-classification"
    main_export(source, folder, task, library_name="transformers", do_validation=False)
    (folder / "pooling").write_text(pooling_of(source) if is_encoder else "auto")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"max_position_embeddings": 512}))


def quantise(folder):
    """Weights keep 7 bits, since without VNNI the sums of 8-bit products saturate."""
    fused = optimize_model(str(folder / "model.onnx"), opt_level=0)
    print({name: count for name, count in fused.get_fused_operator_statistics().items() if count})
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        fused.save_model_to_file(file.name)
        quantize_dynamic(
            file.name,
            folder / "model_quantized.onnx",
            per_channel=True,
            reduce_range=True,
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )


if __name__ == "__main__":
    source, folder = sys.argv[1], Path(sys.argv[2])
    export(source, folder)
    quantise(folder)
