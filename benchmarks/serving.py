"""Starts a server for a benchmark, and loads it from several clients."""

import asyncio
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager

import samesay


@contextmanager
def server(*options):
    """The address of `samesay serve` on a fresh data folder."""
    with tempfile.TemporaryDirectory() as data:
        command = ["serve", "--data", data, "--listen", "127.0.0.1:0", *options]
        process = subprocess.Popen(
            [sys.executable, "-m", "samesay_cli", *command], stderr=subprocess.PIPE, text=True
        )
        try:
            for line in process.stderr:
                if found := re.search(r"Listening on (\S+),", line):
                    break
                sys.stderr.write(line)
            else:
                raise SystemExit("the server did not start")
            threading.Thread(
                target=sys.stderr.writelines, args=[process.stderr], daemon=True
            ).start()
            yield found[1]
        finally:
            process.terminate()
            process.wait()


def closed_loop(address, collection, texts, method, clients):
    """Each text's result, and the seconds taken. A client has its own connection."""
    results = [None] * len(texts)
    waiting = iter(enumerate(texts))

    async def ask():
        async with samesay.AsyncClient(address) as client:
            faq = client.collection(collection)
            for number, text in waiting:
                results[number] = await faq.match(text, method=method)

    async def ask_all():
        await asyncio.gather(*(ask() for _ in range(clients)))

    start = time.perf_counter()
    asyncio.run(ask_all())
    return results, time.perf_counter() - start
