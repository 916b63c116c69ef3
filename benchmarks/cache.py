"""What each level of the cache gains, through gRPC. It needs redis-server on the PATH.

python benchmarks/cache.py TASK_FOLDER
"""

import argparse
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import uvloop

import samesay
from samesay_cli.load import Load
from samesay_cli.output import percent, print_table
from samesay_cli.tasks import Task
from samesay_cli.traffic import Traffic, run_traffic
from support.redis_server import RedisServer
from support.servers import Server

NEW_QUERIES, REQUESTS, CLIENTS, ZIPF_EXPONENT = 500, 4_000, 8, 1.0


def latencies(collections, texts):
    """The median milliseconds of each. They take turns at each text, so drift hits all alike."""
    times = np.zeros((len(collections), len(texts)))
    for number, text in enumerate(texts):
        for turn in np.roll(range(len(collections)), number):
            start = time.perf_counter()
            collections[turn].match(text)
            times[turn, number] = 1000 * (time.perf_counter() - start)
    return list(map(median, times))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", type=Path)
    task = Task.read(parser.parse_args().task)
    texts = list(dict.fromkeys(query.text for query in task.queries))
    new, pool = texts[:NEW_QUERIES], texts[NEW_QUERIES:]
    chances = 1 / np.arange(1, len(pool) + 1) ** ZIPF_EXPONENT
    stream = np.random.default_rng(0).choice(pool, REQUESTS, p=chances / chances.sum()).tolist()

    with ExitStack() as stack:
        levels = {
            "none": ["--cache-mb=0"],
            "memory": [],
            "Redis": ["--cache-mb=0", "--redis", stack.enter_context(RedisServer()).url],
            "memory and Redis": ["--redis", stack.enter_context(RedisServer()).url],
        }
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        servers = (Server(scratch / name, *options) for name, options in levels.items())
        clients = [stack.enter_context(server).client for server in servers]
        collections = [stack.enter_context(task.loaded(client)) for client in clients]
        first = latencies(collections, new)
        again = [latencies([collection], new)[0] for collection in collections]
        rows = []
        for n, (name, client) in enumerate(zip(levels, clients, strict=True)):
            before = client.cache_stats()["result"].misses
            connect = partial(samesay.AsyncClient, client.address)
            traffic = Traffic(stream, collection=collections[n].name)
            seconds = uvloop.run(
                run_traffic(connect, traffic, Load(CLIENTS, calls=REQUESTS))
            ).seconds
            hits = 1 - (client.cache_stats()["result"].misses - before) / REQUESTS
            rows.append(
                (
                    name,
                    f"{first[n]:.2f}",
                    f"{again[n]:.2f}",
                    f"{REQUESTS / seconds:,.0f}",
                    percent(hits),
                )
            )
    print_table(("cache", "new, ms", "repeated, ms", "Zipf, a second", "not computed"), rows)


if __name__ == "__main__":
    main()
