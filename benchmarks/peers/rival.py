"""infinity and the stacks built on it, each on the engine and settings that are fastest for it."""

import json
from contextlib import ExitStack, contextmanager

import numpy as np

from peers.infinity import CORES, ENGINES, Infinity, Settings
from peers.workloads import Run
from samesay_server.models.roles import ROLES

LAYOUTS = [Settings(), Settings(spins=False), Settings(threads=1), Settings(CORES, threads=1)]
BATCH_SIZES = (4, 16, 64)
TRIAL_SECONDS = 1
LEAST_AGREEMENT = 0.98
KINDS = {
    "embed": ["encoder"],
    "pairs": ["reranker"],
    "glue": [],
    "fuse": ["encoder"],
    "rerank": ["encoder", "reranker"],
}
ENGINE_TRIALS = {"encoder": Run("embed", 8, 1_000), "reranker": Run("pairs", 8, 100, size=10)}


def choices_file(peers):
    return peers.folder / "choices.json"


def agreement(outputs, reference):
    """The mean cosine of vectors, or the correlation of scores' logits."""
    a, b = np.array(outputs), np.array(reference)
    if a.ndim == 2:
        return float((a * b).sum(axis=1).mean())
    return float(np.corrcoef(np.log(a / (1 - a)), np.log(b / (1 - b)))[0, 1])


class Rival(ExitStack):
    """`ask` reaches `peers.assembled`, and `roles` names the encoder and the reranker."""

    def __init__(self, peers, ask, roles):
        super().__init__()
        self._peers, self._ask, self._roles = peers, ask, roles
        self._copies, self._is_indexed = {}, False

    def load(self, run):
        kinds = KINDS[run.call]
        if run.call not in ("embed", "pairs") and not self._is_indexed:
            with self._turn(["encoder"], Settings()) as endpoints:
                self._ask(action="index", endpoints=endpoints)
            self._is_indexed = True
        if not kinds:
            return self._load(run, Settings())
        models = " and ".join(self._roles[kind] for kind in kinds)
        name = f"{run.call}, {run.size} a call from {run.clients}, {models}"
        settings = self._chosen(name, lambda: self._fastest_settings(run))
        return self._load(run, Settings(**settings))

    def _load(self, run, settings):
        with self._turn(KINDS[run.call], settings) as endpoints:
            return self._ask(action="load", endpoints=endpoints, run=run)

    def _fastest_settings(self, run):
        rates, trial = {}, run._replace(seconds=TRIAL_SECONDS)

        def best_with(candidates):
            rates.update((own, self._load(trial, own)["per_second"]) for own in candidates)
            return max(rates, key=rates.get)

        if run.clients * run.size == 1:
            return best_with(LAYOUTS[:-1])._asdict()
        best = best_with(LAYOUTS)
        sizes = [size for size in BATCH_SIZES if size < run.clients * run.size]
        return best_with(best._replace(batch=size) for size in sizes)._asdict()

    def _fastest_engine(self, kind):
        """Of those whose outputs are the model's, as torch computes them in full precision."""
        trial, found = ENGINE_TRIALS[kind]._replace(seconds=TRIAL_SECONDS), {}
        for engine, server in zip(ENGINES, self._start(kind, ENGINES), strict=True):
            rates = []
            for settings in LAYOUTS[: 2 if engine == "onnx int8" else 1]:
                with server.turn(settings) as url:
                    endpoints = {kind: (self._roles[kind], [url])}
                    outputs = self._ask(action="outputs", endpoints=endpoints)
                    rates.append(self._ask(action="load", endpoints=endpoints, run=trial))
            found[engine] = server, outputs, max(own["per_second"] for own in rates)
        agreements = {name: agreement(own[1], found["torch"][1]) for name, own in found.items()}
        faithful = [name for name in ENGINES if agreements[name] >= LEAST_AGREEMENT]
        best = max(faithful, key=lambda name: found[name][2])
        self._copies[kind] = [found[best][0]]
        return {
            "engine": best,
            "a second": {name: round(own[2]) for name, own in found.items()},
            "agreement with torch": {name: round(own, 4) for name, own in agreements.items()},
        }

    def _chosen(self, name, choose):
        file = choices_file(self._peers)
        if name not in (json.loads(file.read_text()) if file.exists() else {}):
            choice = choose()  # which may store choices of its own
            others = json.loads(file.read_text()) if file.exists() else {}
            file.write_text(json.dumps(others | {name: choice}, indent=1))
        return json.loads(file.read_text())[name]

    def _start(self, kind, engines):
        role = self._roles[kind]
        servers = [
            self.enter_context(Infinity(self._peers, role, ROLES[role].source, engine))
            for engine in engines
        ]
        for server in servers:
            server.wait_until_up()
        return servers

    def _servers(self, kind, count):
        engine = self._chosen(self._roles[kind], lambda: self._fastest_engine(kind))["engine"]
        copies = self._copies.setdefault(kind, [])
        copies += self._start(kind, [engine] * (CORES - len(copies)))
        return copies[:count]

    @contextmanager
    def _turn(self, kinds, settings):
        servers = {kind: self._servers(kind, settings.processes) for kind in kinds}
        with ExitStack() as turns:
            yield {
                kind: (
                    self._roles[kind],
                    [turns.enter_context(own.turn(settings)) for own in copies],
                )
                for kind, copies in servers.items()
            }
