"""Starts infinity on one of its three engines."""

import json
import os
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager

ENGINES = ("onnx int8", "openvino", "torch")
QUANTISE = (
    "import sys; from onnxruntime.quantization import quantize_dynamic; "
    "quantize_dynamic(sys.argv[1] + '/model.onnx', sys.argv[1] + '/model_quantized.onnx')"
)


def exported(peers, model):
    folder = peers.folder / "models" / model.replace("/", "--")
    if not (folder / "model_quantized.onnx").exists():
        task = "text-classification" if "cross-encoder" in model else "feature-extraction"
        options = "--library-name", "transformers", "--task", task, "--model", model
        peers.run("optimum.exporters.onnx", *options, folder)
        config = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps(config | {"max_position_embeddings": 512}))
        subprocess.run([peers.python, "-c", QUANTISE, folder], env=peers.variables, check=True)
    return folder


@contextmanager
def infinity(peers, model, engine):
    """Its URL."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [peers.folder / "bin/infinity_emb", "v2", "--device", "cpu", "--no-model-warmup"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--log-level", "warning"]
    command += ["--served-model-name", "model"]
    variables, folder = dict(peers.variables), peers.folder
    if engine == "torch":
        command += ["--model-id", model, "--engine", "torch"]
    else:
        folder = exported(peers, model)
        command += ["--model-id", ".", "--engine", "optimum"]
        variables["HF_HUB_CACHE"] = str(folder.with_name(f"{folder.name}.optimised"))
    if engine == "openvino":  # it runs the fp32 graph in bfloat16, and dynamic int8 slowly
        variables["PYTHONPATH"] += os.pathsep + str(peers.folder / "openvino")
        command += ["--onnx-disable-optimize", "--onnx-do-not-prefer-quantized"]
    url = f"http://127.0.0.1:{port}"
    with (peers.folder / "infinity.log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=variables, stdout=log, stderr=log)
    try:
        while not _is_up(url):
            if process.poll() is not None:
                raise SystemExit(f"infinity did not start; see {peers.folder / 'infinity.log'}")
            time.sleep(0.2)
        yield url
    finally:
        process.kill()
        process.wait()


def _is_up(url):
    try:
        return urllib.request.urlopen(f"{url}/health").status == 200
    except OSError:
        return False
