"""Starts a server for a benchmark."""

import re
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Running:
    address: str
    process: psutil.Popen

    def megabytes(self):
        """PSS, of the server and its workers."""
        total = 0
        for process in (self.process, *self.process.children()):
            try:
                total += process.memory_full_info().pss
            except psutil.NoSuchProcess:
                continue
        return total / 1e6


@contextmanager
def server(*options, data=None, listen="127.0.0.1:0", log=sys.stderr):
    """`samesay serve`, on a fresh data folder unless one is given."""
    with tempfile.TemporaryDirectory() as fresh:
        command = ["serve", "--data", data or fresh, "--listen", listen, *map(str, options)]
        process = psutil.Popen(
            [sys.executable, "-m", "samesay_cli", *command], stderr=subprocess.PIPE, text=True
        )
        try:
            for line in process.stderr:
                if found := re.search(r"Listening on (\S+),", line):
                    break
                log.write(line)
            else:
                raise SystemExit("the server did not start")
            threading.Thread(target=log.writelines, args=[process.stderr], daemon=True).start()
            yield Running(found[1], process)
        finally:
            if process.poll() is None:
                process.terminate()
            process.wait()
