import asyncio
import time

import samesay
from samesay_cli.load import Load, run_load


def test_at_a_fixed_rate_a_stall_counts_against_the_calls_that_it_delays():
    async def send(number):
        if number == 0:
            time.sleep(0.2)
        elif number % 4 == 0:
            raise samesay.ResourceExhaustedError("busy")

    summary = asyncio.run(run_load(send, Load(rate=1_000, calls=21)))
    assert (summary.calls, summary.errors) == (21, {"RESOURCE_EXHAUSTED": 5})
    assert summary.p50_ms >= 170
