"""A real Redis of a test's own, on a Unix socket."""

import subprocess
import tempfile
import time
from pathlib import Path

import redis


class RedisServer:
    def __init__(self, *options):
        self._options = options
        self._folder = tempfile.TemporaryDirectory()
        self._socket = Path(self._folder.name, "redis.sock")
        self.url = f"unix://{self._socket}"
        self.start()

    def start(self):
        self._socket.unlink(missing_ok=True)
        options = ["--port", "0", "--unixsocket", self._socket, "--save", ""]
        command = ["redis-server", *options, "--dir", self._folder.name, *self._options]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        while not self._socket.exists():
            assert self.process.poll() is None
            time.sleep(0.01)
        self.client = redis.Redis.from_url(self.url)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()
