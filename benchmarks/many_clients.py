"""Load from several processes, for a server that is quicker than any one of them."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context

import psutil
import uvloop

import samesay
from samesay_cli.load import Load
from samesay_cli.traffic import run_traffic


def _per_second(address, traffic, load):
    summary = uvloop.run(run_traffic(partial(samesay.AsyncClient, address), traffic, load))
    assert not summary.errors, summary.errors
    return summary.per_second, summary.calls


class ManyClients(ProcessPoolExecutor):
    def __init__(self, processes):
        super().__init__(processes, get_context("spawn"))
        self._count = processes

    def run(self, server, traffic, clients, seconds=4):
        """Calls a second past the caches, and the front process's milliseconds of CPU for each."""
        count = min(self._count, clients)
        shares = [
            replace(traffic, texts=traffic.texts[n::count], skip_cache=True) for n in range(count)
        ]

        def send(seconds):
            load = Load(clients // count, seconds=seconds)
            own = self.map(partial(_per_second, server.address, load=load), shares)
            return map(sum, zip(*own, strict=True))

        send(1)  # so that each worker has loaded the models
        front = psutil.Process(server.process.pid)
        before = sum(front.cpu_times()[:2])
        rate, calls = send(seconds)
        return rate, 1000 * (sum(front.cpu_times()[:2]) - before) / calls
