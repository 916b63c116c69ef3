"""Runs copies of infinity, each of which is suspended outside its turn."""

import json
import os
import signal
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager
from typing import NamedTuple

CORES = os.process_cpu_count()
ENGINES = ("torch", "onnx int8", "openvino")


class Settings(NamedTuple):
    """The defaults are infinity's own. torch follows neither `threads` nor `spins`."""

    processes: int = 1
    threads: int = CORES
    spins: bool = True
    batch: int = 32


def exported(peers, source):
    folder = peers.folder / "models" / source.replace("/", "--")
    if not (folder / "model_quantized.onnx").exists():
        peers.run("peers.export", source, folder)
    return folder


class Infinity:
    """One process. It serves the model under samesay's name for it, so both take one request."""

    def __init__(self, peers, name, source, engine):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        command = [peers.python, "-m", "peers.serve", "v2", "--device=cpu", "--no-model-warmup"]
        command += ["--host=127.0.0.1", f"--port={port}", "--log-level=warning"]
        command += ["--url-prefix=/v1", "--served-model-name", name]
        variables, folder = dict(peers.variables), peers.folder
        if engine == "torch":
            command += ["--model-id", source, "--engine=torch", "--dtype=float32"]
        else:
            folder = exported(peers, source)
            # Unless it is told, this engine takes the first token's vector for every model.
            pooling = (folder / "pooling").read_text()
            command += ["--model-id=.", "--engine=optimum", "--pooling-method", pooling]
            command += ["--onnx-disable-optimize"]  # the export has fused the graph
        if engine == "openvino":  # it runs dynamic int8 slowly
            variables["PYTHONPATH"] += os.pathsep + str(peers.folder / "openvino")
            command += ["--onnx-do-not-prefer-quantized"]
        self.url, self._log = f"http://127.0.0.1:{port}", peers.folder / "infinity.log"
        with self._log.open("a") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            # In a group of its own, it is hung up if this program dies, and not if its shell does.
            self._process = subprocess.Popen(
                command, cwd=folder, env=variables, text=True, process_group=0, **pipes
            )

    def wait_until_up(self):
        while not _is_up(self.url):
            if self._process.poll() is not None:
                raise SystemExit(f"infinity did not start; see {self._log}")
            time.sleep(0.2)
        self._process.send_signal(signal.SIGSTOP)

    @contextmanager
    def turn(self, settings):
        """Its URL."""
        self._process.send_signal(signal.SIGCONT)
        print(json.dumps(settings._asdict()), file=self._process.stdin, flush=True)
        self._process.stdout.readline()
        yield self.url
        self._process.send_signal(signal.SIGSTOP)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()


def _is_up(url):
    try:
        return urllib.request.urlopen(f"{url}/health").status == 200
    except OSError:
        return False
