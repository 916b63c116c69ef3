"""What `tune` gains, on queries that it never saw.

python benchmarks/tuning.py TASK_FOLDER... [--labelled N]
"""

import argparse
import tempfile
import time
from pathlib import Path

import samesay_server
from samesay_cli.evaluation import outcome_of
from samesay_cli.output import percent, print_table
from samesay_cli.tasks import Task
from samesay_methods import metrics

KEYS = ("p_at_1", "precision", "coverage", "calibration_error")


def figures(collection, queries):
    outcomes = list(
        map(outcome_of, queries, collection.match_many(q.text for q in queries), strict=True)
    )
    return metrics.ranking_figures(outcomes) | metrics.decision_figures(outcomes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, nargs="+")
    parser.add_argument("--labelled", type=int, default=0, help="give it the first N queries")
    arguments = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as data, samesay_server.open(data) as client:
        for task in map(Task.read, arguments.tasks):
            given, unseen = task.queries[: arguments.labelled], task.queries[arguments.labelled :]
            with task.loaded(client) as collection:
                before, start = figures(collection, unseen), time.perf_counter()
                report = collection.tune(given)
                seconds, after = time.perf_counter() - start, figures(collection, unseen)
            changes = (f"{percent(before[key])} > {percent(after[key])}" for key in KEYS)
            rows.append((task.name, *changes, str(report.adopted), f"{seconds:.1f}"))
    print_table(("task", "P@1", "precision", "coverage", "ECE", "adopted", "seconds"), rows)


if __name__ == "__main__":
    main()
