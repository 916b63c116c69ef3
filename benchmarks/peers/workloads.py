"""What each system is asked to do, and with which texts. Both environments import it."""

import asyncio
import math
import os
from dataclasses import asdict
from typing import NamedTuple

from samesay_cli.load import Load, run_load

WARM_UP_CALLS = max(2, os.process_cpu_count())  # so that each copy of a server has one


class Run(NamedTuple):
    call: str
    clients: int
    calls: int
    size: int = 1  # the texts or pairs in a call
    first: int = 0  # the first query that it takes
    seconds: float = math.inf

    @property
    def queries_a_call(self):
        return 1 if self.call == "pairs" else self.size

    @property
    def end(self):
        return self.first + (self.calls + WARM_UP_CALLS) * self.queries_a_call


async def measure(run, queries, entries, action):
    """`action` takes a call's number, queries and documents, and may return the row it found."""
    found = {}

    async def send(number):
        first = run.first + number * run.queries_a_call
        own = queries[first : first + run.queries_a_call]
        start = (run.first + number) * run.size % (len(entries) - run.size)
        found[number] = await action(number, own, entries[start : start + run.size])

    await asyncio.gather(*(send(run.calls + n) for n in range(WARM_UP_CALLS)))
    summary = await run_load(send, Load(run.clients, calls=run.calls, seconds=run.seconds))
    assert not summary.errors, summary.errors
    rows = [found[n] for n in range(summary.calls) if isinstance(found[n], int)]
    return asdict(summary) | {"per_second": summary.per_second * run.size, "found": rows}
