"""samesay against its peers: each in turn, on the same cores and inputs, with every query new.

python benchmarks/compare.py TASK_FOLDER... [--rounds N] [--only GROUP]... [--plot FILE.svg]

The first run tries infinity's engines and settings, and keeps the fastest in the peers' folder.
"""

import argparse
import asyncio
import json
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import uvloop

import encoder_limit
import samesay
from peers import workloads
from peers.infinity import CORES
from peers.install import Environment
from peers.rival import Rival, choices_file
from peers.workloads import Run
from samesay_cli.output import percent, print_table
from samesay_cli.tasks import Task, upload
from samesay_methods.normalise import exact_form
from samesay_server.models.roles import ENCODER_ROLES, ROLES
from support.servers import Server

LIMIT_TEXTS, PAPER_QUERIES = 2_000, 40

# A run's name starts with who answers it. They take turns in this order, on one samesay server for
# each phase. Within a phase, no two of samesay's runs share a query and a model.
PHASES = [
    {
        "grpc embed": Run("embed", 8, 600),
        "infinity embed": Run("embed", 8, 600),
        "http embed": Run("embed", 8, 600, first=700),
        "infinity embed 64": Run("embed", 4, 16, size=64, first=1_400),
        "http embed 64": Run("embed", 4, 16, size=64, first=1_400),
        "grpc pairs": Run("pairs", 8, 40, size=10),
        "infinity pairs": Run("pairs", 8, 40, size=10),
        "http rerank": Run("pairs", 8, 200, first=100),
        "infinity rerank": Run("pairs", 8, 200, first=100),
        "http rerank 64": Run("pairs", 4, 8, size=64, first=400),
        "infinity rerank 64": Run("pairs", 4, 8, size=64, first=400),
    },
    {
        "grpc batch": Run("batch", 2, 4, size=250, first=1_200),
        "infinity embed query": Run("embed", 8, 600),
        "grpc auto": Run("auto", 8, 1_000),
        "stack fuse": Run("fuse", 8, 1_000),
        "grpc auto one": Run("auto", 1, 100, first=1_050),
        "stack fuse one": Run("fuse", 1, 100, first=1_050),
        "stack glue": Run("glue", 1, 200),
        "stack rerank": Run("rerank", 8, 48),
    },
]
# The runs that measure a stack's parts, besides its glue.
PARTS = {
    "stack fuse": ["infinity embed query"],
    "stack rerank": ["infinity embed query", "infinity pairs"],
}


class Row(NamedTuple):
    group: str
    work: str
    ours: str
    theirs: str
    target: float | None = None


ROWS = [
    Row("match", "Match auto, 8 clients", "grpc auto", "infinity embed query", 2),
    Row("match", "Match auto, 8 clients", "grpc auto", "stack fuse", 2.5),
    Row("match", "Match auto, one client, ms", "grpc auto one", "stack fuse one", 2),
    Row("grpc", "Embed one text, gRPC", "grpc embed", "infinity embed", 2.5),
    Row("grpc", "Score ten pairs, gRPC", "grpc pairs", "infinity pairs", 2),
    Row("http", "/v1/embeddings, one text", "http embed", "infinity embed", 1.5),
    Row("http", "/v1/embeddings, 64", "http embed 64", "infinity embed 64", 1.5),
    Row("http", "/v1/rerank, one text", "http rerank", "infinity rerank", 1.5),
    Row("http", "/v1/rerank, 64", "http rerank 64", "infinity rerank 64", 1.5),
    Row("encoder", "BatchMatch embedding", "grpc batch", "encoder queries", 0.75),
    Row("encoder", "Import", "import", "encoder entries", 0.85),
    Row("reranker", "Match auto, 8 clients", "grpc auto", "stack rerank"),
    Row("paper", "Match auto, 8 clients", "grpc auto", "paper"),
]
NAMES = {
    "infinity embed query": "infinity, only embedding",
    "stack rerank": "the stack, with a reranker",
    "stack": "the stack, with no reranker",
    "infinity": "infinity",
    "encoder": "the encoder alone",
    "paper": "the paper's stack",
}


def name_of(run):
    return NAMES.get(run) or NAMES[run.split()[0]]


async def load_by_grpc(address, run, role, queries, entries):
    async def action(number, texts, documents):
        client = clients[number % run.clients]
        match run.call:
            case "embed":
                return await client.embed(texts, role)
            case "pairs":
                return await client.rank(texts[0], documents, "bert")
            case "batch":
                return await client.collection("c").match_many(texts, method="embedding")
        hits = (await client.collection("c").match(texts[0])).hits
        return int(hits[0].id) if hits else -1

    clients = [samesay.AsyncClient(address) for _ in range(run.clients)]
    await asyncio.gather(*(client.list_models() for client in clients))
    figures = await workloads.measure(run, queries, entries, action)
    await asyncio.gather(*(client.close() for client in clients))
    return figures


class Contest(ExitStack):
    """One task's runs. `wanted` names those to make, and `share` scales their calls."""

    def __init__(self, peers, task, queries, wanted, share):
        super().__init__()
        self._peers, self._wanted, self._share = peers, wanted, share
        self._roles = {"encoder": ENCODER_ROLES[task.language], "reranker": "bert"}
        self._entries = [entry.text for entry in task.entries[: self._scaled(len(task.entries))]]
        self._queries, self._language = [query.text for query in queries], task.language
        self._job = {"entries": self._entries, "queries": self._queries, "language": task.language}

    def _scaled(self, count):
        return max(1, round(count * self._share))

    def figures(self, rounds):
        """Each is the median of the rounds, except that the paper's stack runs once."""
        self._ask = self.enter_context(self._peers.running("peers.assembled"))
        self._ask(**self._job)
        self._rival = self.enter_context(Rival(self._peers, self._ask, self._roles))
        found = defaultdict(list)
        for _ in range(rounds):
            for name, figures in self._round():
                found[name].append(figures)
        if "paper" in self._wanted:
            job = self._job | {"queries": self._queries[: self._scaled(PAPER_QUERIES)]}
            found["paper"] = [self._peers.run("peers.paper_stack", job=job)]
        return {name: _medians(own) for name, own in found.items()}

    def _round(self):
        """Each server is new, so its caches are empty."""
        with tempfile.TemporaryDirectory() as scratch:
            data, options = Path(scratch, "data"), ["--http", "127.0.0.1:0"]
            with Server(data, *options) as server:
                if self._wanted & {"import", "grpc auto", "grpc batch"}:
                    yield "import", self._import(server)
                yield from self._limit("encoder entries", self._entries)
                yield from self._phase(server, PHASES[0])
            with Server(data, *options) as server:
                yield from self._limit("encoder queries", self._queries)
                yield from self._phase(server, PHASES[1])
                assert not server.client.cache_stats()["result"].memory_hits, "a query was repeated"

    def _import(self, server):
        faq = server.client.create_collection("c", self._language)
        server.client.embed(["loads the encoder"], self._roles["encoder"])
        start = time.perf_counter()
        upload(faq, [samesay.Entry(str(row), text) for row, text in enumerate(self._entries)])
        return {"per_second": len(self._entries) / (time.perf_counter() - start)}

    def _limit(self, name, texts):
        if name in self._wanted:
            sample = texts[:: max(1, len(texts) // self._scaled(LIMIT_TEXTS))]
            source = ROLES[self._roles["encoder"]].source
            yield name, {"per_second": encoder_limit.texts_per_second(source, sample)}

    def _phase(self, server, runs):
        for name, run in runs.items():
            if name in self._wanted:
                yield name, self._load(server, name, run._replace(calls=self._scaled(run.calls)))

    def _load(self, server, name, run):
        if name.startswith("grpc"):
            texts = self._queries, self._entries
            return uvloop.run(load_by_grpc(server.address, run, self._roles["encoder"], *texts))
        if name.startswith("http"):
            url = server.logged(r"JSON are at (\S+)").rstrip("/")
            endpoints = {kind: (role, [url]) for kind, role in self._roles.items()}
            return self._ask(action="load", endpoints=endpoints, run=run)
        return self._rival.load(run)


def _medians(rounds):
    keys = [key for key in ("per_second", "p50_ms") if key in rounds[0]]
    return rounds[0] | {key: median(own[key] for own in rounds) for key in keys}


def runs_for(rows):
    names = {name for row in rows for name in (row.ours, row.theirs)}
    return names | {part for name in names & set(PARTS) for part in (*PARTS[name], "stack glue")}


def implied_rate(stack, figures):
    """If its parts shared the cores with no loss. The glue was timed on one of them."""
    seconds = sum(
        {"infinity pairs": 10}.get(part, 1) / figures[part]["per_second"] for part in PARTS[stack]
    )
    return 1 / (seconds + 1 / (CORES * figures["stack glue"]["per_second"]))


def report(task, queries, rows, figures):
    def accuracy(run, count):
        right = zip(run["found"][:count], queries, strict=False)
        return percent(fmean(row >= 0 and task.entries[row].id in q.relevant for row, q in right))

    lines = []
    for row in rows:
        runs, is_latency = (figures[row.ours], figures[row.theirs]), row.work.endswith("ms")
        a, b = (run["p50_ms" if is_latency else "per_second"] for run in runs)
        ratio = b / a if is_latency else a / b
        target = (
            f"{row.target:g} {'met' if ratio >= row.target else 'missed'}" if row.target else ""
        )
        implied = f"{implied_rate(row.theirs, figures):,.1f}" if row.theirs in PARTS else ""
        count = 0 if is_latency else min(len(run.get("found", ())) for run in runs)
        shares = f"{', '.join(accuracy(run, count) for run in runs)} of {count}" if count else ""
        cells = f"{a:,.1f}", f"{b:,.1f}", implied, f"{ratio:.2f}", target, shares
        lines.append((row.work, name_of(row.theirs), *cells))
    header = "against", "samesay", "other", "its parts imply", "ratio", "target", "P@1 of each"
    print_table((f"{task.name}: texts or pairs a second", *header), lines)


def plot(results, file):
    import matplotlib.pyplot as plt

    order = ["grpc auto", "infinity embed query", "stack fuse", "stack rerank", "paper"]
    figure, axes = plt.subplots(1, len(results), figsize=(9, 2.4), sharey=True, squeeze=False)
    for axis, (task, figures) in zip(axes[0], results.items(), strict=True):
        runs = [run for run in order if run in figures]
        names = ["samesay, a whole Match", *map(name_of, runs[1:])]
        rates = [figures[run]["per_second"] for run in runs]
        bars = axis.barh(names, rates, color=["#1f6feb"] + ["#9aa5b1"] * len(runs))
        axis.bar_label(bars, fmt="%.0f", padding=3)
        axis.set(title=f"{task}: queries a second", xticks=[], xlim=(0, 1.15 * max(rates)))
        axis.spines[["top", "right", "bottom"]].set_visible(False)
    axes[0][0].invert_yaxis()
    with plt.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, bbox_inches="tight", metadata={"Date": None})


def distinct_queries(task):
    queries = list({exact_form(own.text): own for own in task.queries if own.relevant}.values())
    if len(queries) < (least := max(run.end for runs in PHASES for run in runs.values())):
        raise SystemExit(
            f"{task.name} has {len(queries):,} answerable queries, and needs {least:,}"
        )
    return queries


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, nargs="+")
    parser.add_argument("--peers", type=Path, default=Path("~/.cache/samesay-peers"))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", action="append", choices=dict.fromkeys(r.group for r in ROWS))
    parser.add_argument("--share", type=float, default=1, help="of the calls and entries, to 1")
    parser.add_argument("--choose-again", action="store_true", help="try infinity's settings anew")
    parser.add_argument("--plot", type=Path, help="needs the group `match`")
    arguments = parser.parse_args()
    rows = [row for row in ROWS if not arguments.only or row.group in arguments.only]
    (peers := Environment(arguments.peers)).install()
    if arguments.choose_again:
        choices_file(peers).unlink(missing_ok=True)
    results, share = {}, min(1, arguments.share)
    for task in map(Task.read, arguments.tasks):
        queries = distinct_queries(task)
        with Contest(peers, task, queries, runs_for(rows), share) as contest:
            results[task.name] = contest.figures(arguments.rounds)
        report(task, queries, rows, results[task.name])
    if choices_file(peers).exists():
        for name, choice in json.loads(choices_file(peers).read_text()).items():
            print(f"infinity, {name}: {choice}")
    if arguments.plot:
        plot(results, arguments.plot)


if __name__ == "__main__":
    main()
