"""CUDA beside the CPU on one machine: whether their results agree, and their speed.

python benchmarks/gpu.py TASK_FOLDER [--workers N]
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from many_clients import ManyClients
from samesay_cli.output import percent, print_table
from samesay_cli.tasks import Task, upload
from samesay_cli.traffic import Traffic
from support.servers import Server
from timing import milliseconds

CLIENTS, LOAD_PROCESSES, CHECKED = 32, 4, 2_000


def speeds(server, task, load):
    texts, began = [query.text for query in task.queries], time.perf_counter()
    upload(faq := server.client.create_collection("c", task.language), task.entries)
    row = {"Import, entries a second": len(task.entries) / (time.perf_counter() - began)}
    for method in ("auto", "sotm"):
        traffic = Traffic(texts, collection="c", method=method)
        row[f"Match {method}, a second"] = load.run(server, traffic, CLIENTS)[0]
        times = milliseconds(lambda t, m=method: faq.match(t, method=m), texts[:200])
        row[f"Match {method}, one client, ms"] = statistics.median(times)
    for call, method in (("embed", ""), ("score-pairs", "bert")):
        traffic = Traffic(texts, call, method=method, batch=64)
        row[f"{call}, 64 a call, a second"] = 64 * load.run(server, traffic, 8)[0]
    return row


def outputs(server, task):
    texts = [query.text for query in task.queries[:CHECKED]]
    results = server.client.collection("c").match_many(texts)
    pairs = [(text, result.hits[0].text) for text, result in zip(texts, results, strict=True)]
    return (
        np.array([result.hits[0].id for result in results]),
        np.array([result.decision for result in results]),
        np.array(server.client.embed(texts)),
    ), pairs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", type=Path)
    parser.add_argument("--workers", type=int, default=8)
    arguments = parser.parse_args()
    task, rates, found, scores, pairs = Task.read(arguments.task), [], [], [], None
    with tempfile.TemporaryDirectory() as scratch, ManyClients(LOAD_PROCESSES) as load:
        for device in ("cpu", "cuda"):
            options = f"--device={device}", f"--workers={arguments.workers}"
            with Server(Path(scratch, device), *options) as server:
                rates.append(speeds(server, task, load))
                own, first_hits = outputs(server, task)
                found.append(own)
                scores.append(server.client.similarity(pairs := pairs or first_hits, "bert"))
    rows = [(name, *(f"{own[name]:,.1f}" for own in rates)) for name in rates[0]]
    print_table(("", "CPU, int8", "CUDA, fp16"), rows)
    ids, decisions, vectors = zip(*found, strict=True)
    print("The same first hit:", percent(np.equal(*ids).mean()))
    print("The same decision:", percent(np.equal(*decisions).mean()))
    print(f"The least cosine of a text's two vectors: {np.vecdot(*vectors).min():.4f}")
    print(f"The mean difference of a pair's scores: {np.abs(np.subtract(*scores)).mean():.4f}")


if __name__ == "__main__":
    main()
