"""Measures one method on labelled queries."""

import statistics
import time
from collections.abc import Sequence

import samesay
from samesay_cli.output import in_parts
from samesay_cli.query_files import LabelledQuery
from samesay_methods import metrics

_DEPTH = 10


def measure(
    collection: samesay.Collection, queries: Sequence[LabelledQuery], method: str
) -> dict[str, float]:
    """Asks one query at a time, as a user would, so that the times are latencies."""
    collection.match(queries[0].text, method=method)  # loads the method's models
    ranks, times = [], []
    for (query,) in in_parts(queries, 1, method):
        start = time.perf_counter()
        result = collection.match(query.text, top_k=_DEPTH, method=method)
        times.append(1000 * (time.perf_counter() - start))
        ranks.append(metrics.first_right([hit.id for hit in result.hits], query.relevant))
    return {
        **{f"p_at_{k}": metrics.precision_at(k, ranks) for k in (1, 3, 5)},
        "mrr": metrics.mean_reciprocal_rank(ranks),
        "median_ms": statistics.median(times),
        "mean_ms": statistics.fmean(times),
        "p95_ms": sorted(times)[int(0.95 * len(times))],
    }
