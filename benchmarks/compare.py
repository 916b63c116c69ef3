"""samesay against its peers: each in turn, on the same cores and inputs, with every query new.

python benchmarks/compare.py TASK_FOLDER... [--peers FOLDER] [--plot FILE.svg]
"""

import argparse
import asyncio
import tempfile
import time
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from statistics import fmean, median

import uvloop

import encoder_limit
import samesay
from peers.infinity import ENGINES, infinity
from peers.install import Environment
from samesay_cli.load import Load, run_load
from samesay_cli.output import percent, print_table
from samesay_cli.tasks import Task, upload
from samesay_server.models.roles import ENCODER_ROLES, ROLES
from support.servers import Server

CLIENTS, ROUNDS = 8, 3
# Each run's call, clients, calls and first text. No two of one system share a text and a model.
SHARED = {
    "embed": ("embed", CLIENTS, 600, 1_200),
    "embed, one": ("embed", 1, 150, 1_850),
    "pairs": ("pairs", CLIENTS, 80, 1_000),
    "pairs, one": ("pairs", 1, 30, 1_900),
}
THEIRS = SHARED | {
    "rerank": ("rerank", CLIENTS, 200, 0),
    "rerank, one": ("rerank", 1, 40, 1_000),
    "fuse": ("fuse", CLIENTS, 1_000, 0),
}
OURS = {
    "auto": ("auto", CLIENTS, 1_000, 0),
    "auto, one": ("auto", 1, 150, 1_000),
    **SHARED,
    "sotm": ("sotm", CLIENTS, 200, 0),
    "batch": ("batch", 2, 4, 2_000),
}
BATCH = 250


def fastest_engine(peers, model, texts, call):
    rates = {}
    for engine in ENGINES:
        with infinity(peers, model, engine) as url:
            runs = [(call, CLIENTS, SHARED[call][2] // 2, 0)]
            job = {"encoder": url, "reranker": url, "queries": texts, "runs": runs}
            rates[engine] = round(peers.run("peers.assembled", job=job)[0]["per_second"], 1)
    print(f"infinity, {call} a second: {rates}")
    return max(rates, key=rates.get)


async def load_samesay(address, texts, model, call, clients, calls, first):
    found, texts = {}, texts[first:]

    async def send(number):
        client = connections[number % clients]
        if call == "embed":
            await client.embed([texts[number]], model)
        elif call == "pairs":
            ten = texts[10 * number : 10 * number + 10]
            await client.rank(ten[0], ten, "bert")
        elif call == "batch":
            await client.collection("c").match_many(
                texts[BATCH * number :][:BATCH], method="embedding"
            )
        else:
            hits = (await client.collection("c").match(texts[number], method=call)).hits
            found[number] = int(hits[0].id) if hits else -1

    connections = [samesay.AsyncClient(address) for _ in range(clients)]
    await asyncio.gather(*(client.list_models() for client in connections))
    await asyncio.gather(*(send(-number) for number in range(2, 4) if call != "batch"))
    await asyncio.sleep(call == "batch")  # bulk batches are small for a moment after any query
    summary = await run_load(send, Load(clients, calls=calls))
    await asyncio.gather(*(client.close() for client in connections))
    assert not summary.errors, summary.errors
    return asdict(summary) | {"found": [found[n] for n in range(calls) if n in found]}


def import_round(data, task, encoder, entries):
    with Server(data) as server:
        faq, start = server.client.create_collection("c", task.language), time.perf_counter()
        upload(faq, [samesay.Entry(str(row), text) for row, text in enumerate(entries)])
        rate = len(entries) / (time.perf_counter() - start)
    limit = encoder_limit.texts_per_second(encoder, entries)
    return {"import": {"per_second": rate}, "import limit": {"per_second": limit}}


def own_round(data, role, texts):
    """On a new server, so that no text has been seen."""
    with Server(data) as server:
        figures = {
            name: uvloop.run(load_samesay(server.address, texts, role, *run))
            for name, run in OURS.items()
        }
    figures["batch"]["per_second"] *= BATCH
    return figures | {
        "limit": {"per_second": encoder_limit.texts_per_second(ROLES[role].source, texts)}
    }


def measure(peers, task, texts, scratch):
    """The systems take turns, since the machine's speed drifts. Each figure is a median."""
    role, entries = ENCODER_ROLES[task.language], [entry.text for entry in task.entries]
    models = {"embed": ROLES[role].source, "pairs": ROLES["bert"].source}
    job = {"entries": entries, "queries": texts, "language": task.language}
    job |= {"runs": list(THEIRS.values()), "vectors": str(scratch / "vectors.npy")}
    ours, theirs = [], []
    with ExitStack() as stack:
        if peers:
            engines = {
                call: fastest_engine(peers, model, texts, call) for call, model in models.items()
            }
            job["encoder"], job["reranker"] = (
                stack.enter_context(infinity(peers, models[call], engines[call])) for call in models
            )
        for number in range(ROUNDS):
            imported = import_round(scratch / str(number), task, models["embed"], entries)
            theirs.append(
                dict(zip(THEIRS, peers.run("peers.assembled", job=job), strict=True))
                if peers
                else {}
            )
            ours.append(imported | own_round(scratch / str(number), role, texts))
    ours, theirs = _medians(ours), _medians(theirs)
    if peers:
        theirs["paper"] = peers.run("peers.paper_stack", job=job | {"queries": texts[:200]})
    return ours, theirs | {name: ours[name] for name in ("limit", "import limit")}


def _medians(rounds):
    return {
        name: first
        | {
            key: median(own[name][key] for own in rounds)
            for key in ("per_second", "p50_ms")
            if key in first
        }
        for name, first in rounds[0].items()
    }


# The work, our run, the other's run, and who that is.
ROWS = [
    ("Match auto, 8 clients", "auto", "rerank", "bm25s, FAISS, infinity"),
    ("Match auto, 8 clients", "auto", "fuse", "the same, no reranker"),
    ("Match auto, 8 clients", "auto", "paper", "the paper's stack"),
    ("Match sotm, 8 clients", "sotm", "paper", "the paper's stack"),
    ("Match auto, one client, ms", "auto, one", "rerank, one", "bm25s, FAISS, infinity"),
    ("Ten pairs, 8 clients", "pairs", "pairs", "infinity"),
    ("Ten pairs, one client, ms", "pairs, one", "pairs, one", "infinity"),
    ("Embed, 8 clients", "embed", "embed", "infinity"),
    ("Embed, one client, ms", "embed, one", "embed, one", "infinity"),
    ("Match auto, 8 clients", "auto", "limit", "the encoder alone"),
    ("BatchMatch embedding", "batch", "limit", "the encoder alone"),
    ("Import", "import", "import limit", "the encoder alone"),
]


def report(task, queries, ours, theirs):
    def accuracy(run, count):
        right = zip(run["found"][:count], queries, strict=False)
        return percent(fmean(row >= 0 and task.entries[row].id in q.relevant for row, q in right))

    rows = []
    for work, own, other, who in ROWS:
        if other not in theirs:
            continue
        runs, is_latency = (ours[own], theirs[other]), work.endswith("ms")
        a, b = (run["p50_ms" if is_latency else "per_second"] for run in runs)
        count = 0 if is_latency else min(len(run.get("found", ())) for run in runs)
        shares = [accuracy(run, count) if count else "-" for run in runs]
        ratio = f"{b / a if is_latency else a / b:.2f}"
        rows.append((work, who, f"{a:,.1f}", f"{b:,.1f}", ratio, *shares))
    print_table((task.name, "against", "samesay", "other", "ratio", "P@1", "its P@1"), rows)


def plot(results, file):
    import matplotlib.pyplot as plt

    names = {"paper": "The SOTM paper's stack", "rerank": "bm25s, FAISS, infinity"}
    names |= {"fuse": "The same, no reranker", "auto": "samesay"}
    figure, axes = plt.subplots(1, len(results), figsize=(9, 2.2), sharey=True, squeeze=False)
    for axis, (task, (ours, theirs)) in zip(axes[0], results.items(), strict=True):
        rates = [(ours if run == "auto" else theirs)[run]["per_second"] for run in names]
        bars = axis.barh(list(names.values()), rates, color=["#9aa5b1"] * 3 + ["#1f6feb"])
        axis.bar_label(bars, fmt="%.0f", padding=3)
        axis.set(title=f"{task}: queries a second", xticks=[], xlim=(0, 1.15 * max(rates)))
        axis.spines[["top", "right", "bottom"]].set_visible(False)
    with plt.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, bbox_inches="tight", metadata={"Date": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, nargs="+")
    parser.add_argument("--peers", type=Path, default=Path("~/.cache/samesay-peers"))
    parser.add_argument("--alone", action="store_true", help="run no peers")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    peers, results = None if arguments.alone else Environment(arguments.peers), {}
    if peers:
        peers.install()
    for task in map(Task.read, arguments.tasks):
        queries = list({query.text: query for query in task.queries if query.relevant}.values())
        texts = [query.text for query in queries]
        with tempfile.TemporaryDirectory() as scratch:
            ours, theirs = measure(peers, task, texts, Path(scratch))
        report(task, queries, ours, theirs)
        results[task.name] = ours, theirs
    if arguments.plot:
        plot(results, arguments.plot)


if __name__ == "__main__":
    main()
