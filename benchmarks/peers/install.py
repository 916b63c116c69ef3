"""The peers' own environment, since they need an older Python and older libraries."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent
PYTHON = "3.13"  # the newest that infinity and gensim support; uv finds it or fetches it


class Environment:
    def __init__(self, folder):
        self.folder = folder.expanduser().absolute()
        self.python = self.folder / "bin/python"
        # For `samesay_cli.load`, so that every system is loaded and timed by the same code.
        path = os.pathsep.join(map(str, (HERE.parent, HERE.parents[1] / "cli")))
        self.variables = os.environ | {
            "PYTHONPATH": path,
            "DO_NOT_TRACK": "1",
            "ORT_DISABLE_TELEMETRY": "1",
        }

    def install(self):
        stamp, wanted = self.folder / "installed", PYTHON + (HERE / "requirements.txt").read_text()
        if stamp.exists() and stamp.read_text() == wanted:
            return
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run(
            [*uv, "venv", "--allow-existing", "--python", PYTHON, self.folder], check=True
        )
        for arguments in (
            ["-r", HERE / "requirements.txt"],
            # It has the same import name as onnxruntime, so it gets a folder of its own.
            ["--no-deps", "--target", self.folder / "openvino", "onnxruntime-openvino"],
        ):
            subprocess.run([*uv, "pip", "install", "--python", self.python, *arguments], check=True)
        stamp.write_text(wanted)

    def run(self, module, *arguments, job=None):
        """With a job, the module reads it as JSON, and its last line is its result."""
        done = subprocess.run(
            [self.python, "-m", module, *arguments],
            input=json.dumps(job),
            stdout=subprocess.PIPE,
            text=True,
            env=self.variables,
            check=True,
        )
        return job and json.loads(done.stdout.splitlines()[-1])

    @contextmanager
    def running(self, module):
        """A function that sends the module a job as a line of JSON, and returns its reply."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([self.python, "-m", module], env=self.variables, **pipes) as process:

            def ask(**job):
                print(json.dumps(job), file=process.stdin, flush=True)
                if not (reply := process.stdout.readline()):
                    raise SystemExit(f"{module} failed, with the error above")
                return json.loads(reply)

            yield ask
