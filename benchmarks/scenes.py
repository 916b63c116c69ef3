"""The collections that the shipped weights are fitted and measured on."""

import random
from dataclasses import dataclass, replace

from in_process import CONTEXT, model_of, view_of
from samesay import LabelledQuery
from samesay_cli.evaluation import outcome_of
from samesay_methods.normalise import normalise
from samesay_methods.segment import words
from samesay_methods.word_lists import EMPTY_WORDS
from samesay_search.matching.candidates import find_candidates
from samesay_search.matching.defaults import defaults
from samesay_search.matching.methods import AUTO, METHODS
from samesay_search.matching.pipeline import match
from samesay_search.matching.query import Asked, Models, Query, Search
from samesay_search.tuning.fitting import Trial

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

    @classmethod
    def of(cls, task, language=None):
        return cls(task.name, "whole", language or task.language, task.entries, task.queries)

    def removals(self, seed):
        """With 30% of the entries gone and all queries kept.

        A small task has several draws, since its precision depends much on which entries go.
        """
        chance, size = random.Random(seed), round(len(self.entries) * (1 - REMOVED_SHARE))
        draws = 8 if len(self.entries) < 1_000 else 1
        return [
            self.keeping("removed", chance.sample(self.entries, size), self.queries)
            for _ in range(draws)
        ]


def fitting_scenes(task):
    """Also as users will bring it: with the multilingual encoder, with no variants, and small."""
    chance, scenes = random.Random(1), []
    for language in dict.fromkeys([task.language, "multilingual"]):
        whole = Scene.of(task, language)
        removals = whole.removals(seed=1)[: None if language == task.language else 1]
        scenes += [whole, *removals]
        if any(entry.variants for entry in task.entries):
            fewer = [
                replace(e, variants=e.variants[: chance.choice([0, 0, 2])])
                for e in removals[0].entries
            ]
            scenes.append(whole.keeping("few variants", fewer, task.queries))
        scenes += [_small(whole, size, chance) for size in SMALL_SIZES]
        scenes.append(_keywords(whole, chance))
    return scenes


def _keywords(whole, chance):
    """Each query is a word that only one entry has."""
    entries = [replace(entry, variants=[]) for entry in chance.sample(whole.entries, 50)]
    texts = [normalise(entry.text) for entry in entries]
    queries = [
        LabelledQuery(word, [entry.id])
        for entry, text in zip(entries, texts, strict=True)
        for word in words(text)
        if len(word) > 1 and word not in EMPTY_WORDS and sum(word in t for t in texts) == 1
    ]
    return whole.keeping("keywords", entries, queries)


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
    view = view_of(await engine.indexes.get(name))
    await engine.catalog.drop(name)
    return view


async def models_for(engine, view, method):
    encoder = model_of(await engine.models.recorded(view.head.settings.encoder))
    if method.scorer == "pair_model":
        return Models(encoder, model_of(await engine.models.named("bert", "pair", "model")))
    if method.scorer == "ssf":
        return Models(encoder, words=CONTEXT.words(await engine.words.named(""), skip_cache=False))
    return Models(encoder)


async def trials(engine, view, labelled, name):
    method, search = METHODS[name], Search(view, view.live, defaults()[name])
    queries = [Query(search, view.glossary.read(own.text)) for own in labelled]
    find_candidates(method, await models_for(engine, view, method), queries)
    slots = {view.entries[slot].id: slot for slot in range(len(view.keys))}
    return [
        Trial(view, q.phrasing, view.live, q.candidates, frozenset(map(slots.get, own.relevant)))
        for own, q in zip(labelled, queries, strict=True)
        if q.candidates.rows and not view.same_text(q.phrasing.text, view.live)
    ]


async def outcomes(engine, scene, weights):
    view = await load(engine, scene)
    asked = [Asked(Search(view, view.live, weights, 10), query.text) for query in scene.queries]
    results = (own.result(view) for own in match(AUTO, await models_for(engine, view, AUTO), asked))
    return list(map(outcome_of, scene.queries, results, strict=True))
