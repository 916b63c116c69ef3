"""A month in the life of a collection: what 150 labels are worth, and what the log costs.

    python benchmarks/feedback.py TASK_FOLDER... [--only month|cost]

Each entry starts with its first wording alone. The task's queries are shuffled; the first 1,000 are
logged, and all the others measure the collection before and after the labels.
"""

import argparse
import asyncio
import random
import statistics
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path

import samesay
from samesay_cli.evaluation import outcome_of
from samesay_cli.load import Load, run_load
from samesay_cli.output import percent, print_table
from samesay_cli.tasks import Task
from samesay_methods import metrics
from support.servers import Server

LOGGED, LABELS, FULL_LOG = 1_000, 150, 100_000


def figures(faq, queries):
    results = faq.match_many([query.text for query in queries], top_k=2, skip_cache=True)
    found = metrics.decision_figures(list(map(outcome_of, queries, results, strict=True)))
    return found["precision"], found["coverage"]


def with_labels(faq, texts, truth, new):
    ids = faq.add_feedback(
        samesay.Feedback(text, *(("right", truth[text][0]) if truth[text] else ("none",)))
        for text in texts
    )
    found = figures(faq, new)
    faq.undo_feedback(ids)
    return found


def month(client, task, seed):
    chance = random.Random(seed)
    queries = chance.sample(task.queries, len(task.queries))
    logged, new = queries[:LOGGED], queries[LOGGED:]
    truth = {query.text: query.relevant for query in logged}
    with replace(task, entries=[replace(e, variants=[]) for e in task.entries]).loaded(
        client
    ) as faq:
        faq.update(log_queries=True)
        results = faq.match_many(list(truth))
        missed = [text for text, own in zip(truth, results, strict=True) if own.decision != "match"]
        shown = [group.text for group in faq.unanswered(LABELS)]
        return (
            *figures(faq, new),
            *with_labels(faq, shown, truth, new),
            *with_labels(faq, chance.sample(missed, min(LABELS, len(missed))), truth, new),
        )


async def timed_load(address, name, texts, seconds):
    async with samesay.AsyncClient(address) as client:
        faq = client.collection(name)
        return await run_load(
            lambda number: faq.match(texts(number)), Load(clients=8, seconds=seconds)
        )


def cost(server, task, seconds=2, rounds=5):
    """Off and on by turns, with every query new and with every query cached."""
    texts, numbers = [query.text for query in task.queries], iter(range(10**9))

    def new(_):
        number = next(numbers)
        return f"{texts[number % len(texts)]} {texts[number // len(texts)].split()[-1]}"

    with task.loaded(server.client) as faq:

        def load(texts):
            return asyncio.run(timed_load(server.address, faq.name, texts, seconds))

        for kind, source in (("new", new), ("cached", lambda number: texts[number % 50])):
            rates = {False: [], True: []}
            for is_on in (False, True, True, False) * rounds:
                faq.update(log_queries=is_on)
                rates[is_on].append(load(source).per_second)
            off, on = map(statistics.median, rates.values())
            print(f"{task.name}, {kind} queries: {off:,.0f} a second, {on / off:.1%} with the log")

        faq.update(log_queries=True)
        faq.match_many(map(new, range(FULL_LOG)), top_k=1, method="bm25")  # the quickest
        alone, start = load(new), time.monotonic()
        (grouping := threading.Thread(target=faq.unanswered)).start()
        beside = load(new)
        grouping.join()
        print(f"unanswered on {FULL_LOG:,} queries: {time.monotonic() - start:.0f} s")
        for name, own in (("alone", alone), ("beside it", beside)):
            print(f"  Match {name}: {own.per_second:,.0f} a second, p99 {own.p99_ms:.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", type=Path)
    parser.add_argument("--only", choices=("month", "cost"))
    parser.add_argument("--seeds", type=int, default=3, help="shuffles to take the mean of")
    given = parser.parse_args()
    tasks = list(map(Task.read, given.tasks))
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch, "data")) as server:
        if given.only != "cost":
            rows = []
            for task in tasks:
                months = [month(server.client, task, seed) for seed in range(given.seeds)]
                means = [percent(statistics.fmean(own)) for own in zip(*months, strict=True)]
                rows.append((task.name, *(" / ".join(means[at : at + 2]) for at in (0, 2, 4))))
            print_table(("precision / coverage", "no labels", "top groups", "random"), rows)
        if given.only != "month":
            cost(server, tasks[0])


if __name__ == "__main__":
    main()
