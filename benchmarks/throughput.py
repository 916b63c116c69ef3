"""Queries a second through gRPC, against the SOTM paper's stack on the same cores.

python benchmarks/throughput.py TASK_FOLDER
"""

import argparse
from pathlib import Path
from statistics import fmean

import joblib

import paper_stack
import samesay
import serving
from samesay_cli.output import print_table
from samesay_cli.tasks import Task

CLIENTS = 8


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", type=Path)
    parser.add_argument(
        "--slow-queries", type=int, default=500, help="for the pair model's methods"
    )
    arguments = parser.parse_args()
    task = Task.read(arguments.task)
    queries = [query for query in task.queries if query.relevant]
    texts = [query.text for query in queries]
    few = texts[: arguments.slow_queries]

    runs = {}
    cores = joblib.cpu_count()
    for processes, threads in dict.fromkeys([(1, cores), (cores, 1)]):
        name = f"paper's stack, {processes} × {threads} threads"
        runs[name] = paper_stack.run(task.entries, few, processes, threads)
    fastest_peer = max(len(found) / seconds for found, seconds in runs.values())

    warm_up = [entry.text for entry in task.entries[: 2 * CLIENTS]]
    for method, asked in {"sotm": few, "auto": texts}.items():
        with serving.server() as address, samesay.Client(address) as client:
            with task.loaded(client) as collection:
                serving.closed_loop(address, collection.name, warm_up, method, CLIENTS)
                results, seconds = serving.closed_loop(
                    address, collection.name, asked, method, CLIENTS
                )
            runs[method] = [r.hits[0].id if r.hits else None for r in results], seconds

    def row(name, found, seconds):
        right = fmean(
            best in q.relevant for best, q in zip(found[: len(few)], queries, strict=False)
        )
        rate = len(found) / seconds
        figures = f"{rate:.1f}", f"{rate / fastest_peer:.2f}×", f"{100 * right:.1f}"
        return name, str(len(found)), *figures

    print(f"{task.name}: {len(task.entries):,} entries, {cores} cores, {CLIENTS} clients")
    header = ("system", "queries", "a second", "ratio", f"P@1 of first {len(few)}")
    print_table(header, (row(name, *run) for name, run in runs.items()))


if __name__ == "__main__":
    main()
