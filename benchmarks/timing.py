"""Times one call after another."""

import time


def milliseconds(action, items):
    times = []
    for item in items:
        start = time.perf_counter()
        action(item)
        times.append(1000 * (time.perf_counter() - start))
    return times


def percentile(times, share):
    return sorted(times)[int(share * len(times))]
