"""Fine-tunes on a task, switches its collection to the new models, and measures them.

python benchmarks/finetuning.py TASK_FOLDER DATA_FOLDER [--labels] [--bert ARGS] [--encoder ARGS]

ARGS go to `samesay train`. With --labels, the queries of half of the entries are given to training,
and only those of the other half are measured. Models that DATA_FOLDER already has are used again.
"""

import argparse
import json
import random
import shlex
import statistics
import subprocess
import sys
import time
import zlib
from dataclasses import asdict
from pathlib import Path

import samesay_server
from samesay_cli.evaluation import outcome_of
from samesay_cli.output import percent, print_table
from samesay_cli.tasks import Task
from samesay_methods import metrics

SWEEP = (1, 3, 5, 10, 20, 50)
SWEEP_QUERIES = 200
ALONE_QUERIES = 50
TIMED_QUERIES = 200


def halves(task):
    """No entry is right for queries of both halves."""

    def sides(query):
        return {zlib.crc32(entry_id.encode()) % 2 for entry_id in query.relevant}

    return ([query for query in task.queries if sides(query) == {side}] for side in (0, 1))


def trained(kind, options, data, collection, labelled):
    """The name of a model in the data folder."""
    name = f"{kind}-{zlib.crc32(repr((options, len(labelled))).encode()):08x}"
    if not (out := data / "models" / name).exists():
        arguments = [kind, "--collection", collection, "--data", data, "--out", out]
        if labelled:
            file = data / "labelled.jsonl"
            file.write_text("".join(json.dumps(asdict(query)) + "\n" for query in labelled))
            arguments += ["--queries", file]
        command = [sys.executable, "-m", "samesay_cli", "train", *arguments, *shlex.split(options)]
        subprocess.run(command, check=True)
    return name


def timed(ask, queries):
    """Each query's rank, and the mean and the coefficient of variation of their times."""
    ranks, times = [], []
    for query in queries:
        start = time.perf_counter()
        ranks.append(metrics.first_right(ask(query.text), query.relevant))
        times.append(1000 * (time.perf_counter() - start))
    mean = statistics.fmean(times)
    return ranks, [f"{mean:,.1f}", f"{statistics.stdev(times) / mean:.2f}"]


def row(name, ranks, times, decisions=("-", "-")):
    shares = (percent(metrics.precision_at(k, ranks)) for k in (1, 3, 5))
    return name, str(len(ranks)), *shares, *decisions, *times


def measured(name, faq, method, queries):
    results = faq.match_many((query.text for query in queries), method=method)
    outcomes = list(map(outcome_of, queries, results, strict=True))
    figures = metrics.decision_figures(outcomes)
    _, times = timed(
        lambda text: [hit.id for hit in faq.match(text, method=method, skip_cache=True).hits],
        queries[:TIMED_QUERIES],
    )
    ranks = [outcome.rank for outcome in outcomes if outcome.answerable]
    return row(name, ranks, times, [percent(figures[key]) for key in ("precision", "coverage")])


def reranked(name, client, model, candidates, queries):
    def ask(text):
        found = candidates(text)
        ranking = client.rank(text, [c.text for c in found], "bert", model=model, skip_cache=True)
        return [found[item.index].id for item in ranking]

    return row(name, *timed(ask, queries))


def sweep(client, faq, model, queries):
    for s in SWEEP:

        def recall(text, s=s):
            return faq.match(text, s, "bm25", skip_cache=True).hits

        yield reranked(f"sotm, s = {s}", client, model, recall, queries[:SWEEP_QUERIES])


def alone(client, faq, task, model, queries):
    few = queries[:ALONE_QUERIES]
    yield measured("sotm", faq, "sotm", few)
    yield reranked("the pair model alone", client, model, lambda _: task.entries, few)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--labels", action="store_true")
    parser.add_argument("--bert", metavar="ARGS")
    parser.add_argument("--encoder", metavar="ARGS")
    parser.add_argument("--limit", type=int, help="measure this many queries")
    parser.add_argument("--half", action="store_true", help="measure as --labels does")
    parser.add_argument("--stock", action="store_true", help="also measure the stock models")
    parser.add_argument("--sweep", action="store_true", help="also sweep s")
    parser.add_argument("--alone", action="store_true", help="also score all entries as pairs")
    arguments = parser.parse_args()
    task, data = Task.read(arguments.task), arguments.data
    labelled, queries = halves(task) if arguments.labels or arguments.half else ([], task.queries)
    labelled = labelled if arguments.labels else []
    queries = random.Random(0).sample(queries, len(queries))[: arguments.limit]
    print(f"{len(labelled):,} labelled queries for training", flush=True)

    with samesay_server.open(data, timeout=3600) as client, task.loaded(client) as faq:
        rows = []
        if arguments.stock:
            rows += [measured(m, faq, m, queries) for m in ("bm25", "embedding", "sotm", "auto")]
        options = {"bert": arguments.bert, "encoder": arguments.encoder}
        models = {
            kind: trained(kind, own, data, faq.name, labelled)
            for kind, own in options.items()
            if own is not None
        }
        if labelled:
            faq.tune(labelled)
            rows.append(measured("auto, tuned", faq, "auto", queries))
        faq.update(pair_model=models.get("bert"), encoder=models.get("encoder"))
        methods = ["sotm"] * ("bert" in models) + ["embedding"] * ("encoder" in models) + ["auto"]
        rows += [measured(f"{method}, fine-tuned", faq, method, queries) for method in methods]
        if arguments.sweep:
            rows += sweep(client, faq, models["bert"], queries)
        if arguments.alone:
            rows += alone(client, faq, task, models["bert"], queries)
    header = "queries", "P@1", "P@3", "P@5", "precision", "coverage", "mean ms", "variation"
    print_table((task.name, *header), rows)


if __name__ == "__main__":
    main()
