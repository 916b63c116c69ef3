"""Runs the real command, and real servers."""

import contextlib
import os
import re
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import psutil

import samesay

ROOT = Path(__file__).resolve().parents[2]
SAMPLE = ROOT / "examples/faq.csv"
COMMAND = [sys.executable, "-m", "samesay_cli"]


def run_command(*arguments, status=0, env=None, cwd=None):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        cwd=cwd,
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def workers_of(pid, name="samesay-worker"):
    found = []
    for child in psutil.Process(pid).children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if child.name() == name and not has_ended(child):
                found.append(child)
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Server:
    """`samesay serve` on a free port, with a client."""

    def __init__(self, data, *options, command=COMMAND, **client_options):
        self.data = data
        self.log = data.with_suffix(".log")
        arguments = ["serve", "--data", data, "--listen", "127.0.0.1:0", *options]
        with self.log.open("w") as log:
            self.process = subprocess.Popen([*command, *map(str, arguments)], stderr=log)
        self.address = wait_until(self._address, 900)
        self.client = samesay.Client(self.address, **client_options)

    def _address(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.search(r"Listening on (\S+),", self.log.read_text())
        return found and found[1]

    def logged(self, pattern):
        return re.search(pattern, self.log.read_text())[1]

    def metrics(self):
        return urllib.request.urlopen(self.logged(r"Metrics are at (\S+)")).read().decode()

    def processes(self):
        """The front process, and then all those under it."""
        front = psutil.Process(self.process.pid)
        return [front, *front.children(recursive=True)]

    def megabytes(self):
        """PSS, of all its processes."""
        total = 0
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
        return total / 1e6

    def stop(self):
        self.client.close()
        self.process.terminate()
        self.process.wait(30)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
