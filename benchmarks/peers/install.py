"""The peers' own environment, since they pin other versions of our libraries."""

import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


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
        if (stamp := self.folder / "installed").exists():
            return
        subprocess.run([sys.executable, "-m", "venv", self.folder], check=True)
        for arguments in (
            ["torch==2.13.0"],
            ["-r", HERE / "requirements.txt"],
            # It has the same import name as onnxruntime, so it gets a folder of its own.
            ["--no-deps", "--target", self.folder / "openvino", "onnxruntime-openvino"],
        ):
            self.run("pip", "install", "--quiet", *arguments)
        stamp.touch()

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
