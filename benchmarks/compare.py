"""samesay against its peers: each in turn, on the same cores and inputs, with every query new.

python benchmarks/compare.py TASK_FOLDER... [--peers FOLDER] [--plot FILE.svg]
"""

import argparse
import asyncio
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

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

CLIENTS = 8
SLOW, MANY, FEW = 200, 2_000, 300  # calls: with a pair model, without, and from one client
ALONE = {"embed": (1_000, FEW), "pairs": (100, 40)}  # calls from all clients, and from one


def infinity_alone(peers, model, texts, call):
    """Its best figures on any engine, and the engine that had the best throughput."""
    runs, (many, few) = {}, ALONE[call]
    for engine in ENGINES:
        with infinity(peers, model, engine) as url:
            job = {"encoder": url, "reranker": url, "queries": texts}
            job["runs"] = [(call, CLIENTS, many // 2), (call, 1, few // 2)]
            runs[engine] = loaded, single = peers.run("peers.assembled", job=job)
        print(f"infinity {call}, {engine}: {loaded['per_second']:.1f}/s, {single['p50_ms']:.1f} ms")
    engine = max(runs, key=lambda name: runs[name][0]["per_second"])
    return (
        engine,
        runs[engine][0],
        min((own[1] for own in runs.values()), key=lambda r: r["p50_ms"]),
    )


def peer_figures(peers, task, encoder, texts):
    entries, figures, engines = [entry.text for entry in task.entries], {}, {}
    for call, model in (("embed", encoder), ("pairs", ROLES["bert"].source)):
        engines[call], *both = infinity_alone(peers, model, texts, call)
        figures[call], figures[f"{call}, one"] = both
    job = {"entries": entries, "queries": texts, "language": task.language}
    with (
        infinity(peers, encoder, engines["embed"]) as job["encoder"],
        infinity(peers, ROLES["bert"].source, engines["pairs"]) as job["reranker"],
    ):
        job["runs"] = [("rerank", CLIENTS, SLOW), ("rerank", 1, 50), ("fuse", CLIENTS, MANY)]
        runs = peers.run("peers.assembled", job=job)
    figures |= dict(zip(("rerank", "rerank, one", "fuse"), runs, strict=True))
    figures["paper"] = peers.run("peers.paper_stack", job=job | {"queries": texts[:SLOW]})
    return figures


async def load_samesay(address, texts, call, clients, calls, model=""):
    found = {}

    async def send(number):
        client = connections[number % clients]
        if call == "embed":
            await client.embed([texts[number]], model)
        elif call == "pairs":
            ten = texts[10 * number : 10 * number + 10]
            await client.rank(ten[0], ten, "bert")
        elif call == "batch":
            await client.collection("c").match_many(texts[250 * number :][:250], method="embedding")
        else:
            hits = (await client.collection("c").match(texts[number], method=call)).hits
            found[number] = int(hits[0].id) if hits else -1

    connections = [samesay.AsyncClient(address) for _ in range(clients)]
    await asyncio.gather(*(send(-number) for number in range(2, 2 + clients) if call != "batch"))
    summary = await run_load(send, Load(clients, calls=calls))
    await asyncio.gather(*(client.close() for client in connections))
    assert not summary.errors, summary.errors
    return asdict(summary) | {"found": [found[n] for n in range(calls) if n in found]}


def own_figures(task, encoder, texts):
    """A new server for each run, so that no text has been seen."""
    role, entries = ENCODER_ROLES[task.language], [entry.text for entry in task.entries]
    runs = {
        "auto": ("auto", CLIENTS, MANY),
        "auto, one": ("auto", 1, FEW),
        "sotm": ("sotm", CLIENTS, SLOW),
        "batch": ("batch", 3, len(texts) // 250),
    }
    for call, (many, few) in ALONE.items():
        runs |= {call: (call, CLIENTS, many, role), f"{call}, one": (call, 1, few, role)}
    figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        with Server(data := Path(scratch, "data")) as server:
            faq = server.client.create_collection("c", task.language)
            start = time.perf_counter()
            upload(faq, [samesay.Entry(str(row), text) for row, text in enumerate(entries)])
            figures["import"] = {"per_second": len(entries) / (time.perf_counter() - start)}
        figures["import limit"] = {"per_second": encoder_limit.texts_per_second(encoder, entries)}
        figures["limit"] = {"per_second": encoder_limit.texts_per_second(encoder, texts)}
        for name, run in runs.items():
            with Server(data) as server:
                figures[name] = uvloop.run(load_samesay(server.address, texts, *run))
    figures["batch"]["per_second"] *= 250
    return figures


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
    peers, results = Environment(arguments.peers), {}
    for task in map(Task.read, arguments.tasks):
        queries = list({query.text: query for query in task.queries if query.relevant}.values())
        texts = [query.text for query in queries]
        encoder, theirs = ROLES[ENCODER_ROLES[task.language]].source, {}
        if not arguments.alone:
            peers.install()
            theirs = peer_figures(peers, task, encoder, texts)
        ours = own_figures(task, encoder, texts)
        theirs |= {name: ours[name] for name in ("limit", "import limit")}
        report(task, queries, ours, theirs)
        results[task.name] = ours, theirs
    if arguments.plot:
        plot(results, arguments.plot)


if __name__ == "__main__":
    main()
