"""The collections that the shipped weights are fitted and measured on."""

import random
from dataclasses import dataclass, replace

import numpy as np

from samesay_cli.evaluation import outcome_of
from samesay_server.matching.matcher import Options
from samesay_server.matching.methods import Recaller
from samesay_server.tuning.fitting import Trial

REMOVED_SHARE = 0.3
SMALL_SIZES = (1, 3, 6, 10, 10, 15, 20, 20, 30, 50)


@dataclass(frozen=True)
class Scene:
    task: str
    kind: str
    language: str
    entries: list
    queries: list

    def keeping(self, kind, entries, queries):
        ids = {entry.id for entry in entries}
        queries = [replace(q, relevant=[i for i in q.relevant if i in ids]) for q in queries]
        return replace(self, kind=kind, entries=entries, queries=queries)


def reported_scenes(task, language=None, seed=0):
    """The task whole, and with 30% of its entries removed and all its queries kept."""
    whole = Scene(task.name, "whole", language or task.language, task.entries, task.queries)
    kept = random.Random(seed).sample(task.entries, round(len(task.entries) * (1 - REMOVED_SHARE)))
    return [whole, whole.keeping("removed", kept, task.queries)]


def fitting_scenes(task):
    """Also as users will bring it: with the multilingual encoder, with no variants, and small."""
    chance, scenes = random.Random(1), []
    for language in dict.fromkeys([task.language, "multilingual"]):
        whole, removed = reported_scenes(task, language, seed=1)
        scenes += [whole, removed]
        if language == task.language:  # precision depends much on which entries have gone
            scenes += [reported_scenes(task, language, seed)[1] for seed in (2, 3)]
        if any(entry.variants for entry in task.entries):
            fewer = [
                replace(e, variants=e.variants[: chance.choice([0, 0, 2])]) for e in removed.entries
            ]
            scenes.append(removed.keeping("few variants", fewer, task.queries))
        scenes += [_small(whole, size, chance) for size in SMALL_SIZES]
    return scenes


def _small(whole, size, chance):
    """A few entries with their queries, and half as many queries that are meant for others."""
    asked = sorted({entry_id for query in whole.queries for entry_id in query.relevant})
    ids = set(chance.sample(asked, size))
    entries = [
        replace(e, variants=e.variants[: chance.choice([0, 2, 9])])
        for e in whole.entries
        if e.id in ids
    ]
    own = [query for query in whole.queries if ids.intersection(query.relevant)]
    own = chance.sample(own, min(len(own), 4 * size))
    return whole.keeping("small", entries, own + chance.sample(whole.queries, len(own) // 2 + 1))


async def load(engine, scene):
    name = "scene"
    await engine.catalog.create(name, scene.language, "", {})
    await engine.catalog.upsert(name, scene.entries)
    view = await engine.views.get(name)
    await engine.catalog.drop(name)
    return view


async def trials(engine, view, queries, method):
    encoder = await engine.models.recorded(view.head.settings.encoder)
    pair_model = await engine.models.named("bert", "pair", "model") if method == "sotm" else None
    phrasings = [view.glossary.read(query.text) for query in queries]
    recalled = await Recaller(view, view.live, 1, encoder, pair_model, True).recall(
        method, phrasings
    )
    slots = {view.entries[slot].id: int(slot) for slot in np.unique(view.slots)}
    return [
        Trial(view, text, view.live, found, frozenset(map(slots.get, query.relevant)))
        for query, text, (found, _) in zip(queries, phrasings, recalled, strict=True)
        if len(found.rows) and not len(view.same_text(text.text, view.live))
    ]


async def outcomes(engine, view, queries, weights):
    results = await engine.matcher.match(
        view, [query.text for query in queries], Options(10), weights
    )
    return list(map(outcome_of, queries, results))
