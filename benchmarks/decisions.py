"""How far `auto`'s decisions can be trusted, with the shipped weights.

    python benchmarks/decisions.py FOLDER_OF_TASKS... [--encoder SOURCE] [--only TABLE]...

`fit_defaults.py` prints the same tables with each task left out of the fit.
"""

import argparse
import asyncio
import random
import tempfile
from collections import defaultdict
from itertools import chain
from pathlib import Path
from statistics import fmean

import scenes
from in_process import Encoder, view_of
from samesay_cli.evaluation import outcome_of
from samesay_cli.output import percent, print_table
from samesay_methods import metrics
from samesay_search.matching.defaults import defaults
from samesay_search.matching.methods import AUTO, EMBEDDING
from samesay_search.matching.pipeline import match
from samesay_search.matching.query import Asked, Models, Search
from samesay_server.engine import open_engine
from samesay_server.models.roles import ENCODER_ROLES
from samesay_server.settings import Settings

SEED, MOST_QUERIES = 100, 1_500  # of each draw of a small task
SIZES = {1: 30, 2: 20, 3: 14, 10: 6, 100: 2}


def search_of(scene, encoder, weights):
    view = view_of([*scene.entries, *scene.filtered_out], encoder, scene.language)
    allowed = view.slots < len(scene.entries) if scene.filtered_out else view.live
    return Search(view, allowed, weights, top_k=2)


def outcomes(scene, encoder, weights, method=AUTO):
    search = search_of(scene, encoder, weights)
    found = match(method, Models(encoder.model), [Asked(search, own.text) for own in scene.queries])
    results = (own.result(search.view) for own in found)
    return list(map(outcome_of, scene.queries, results, strict=True))


def with_removals(whole, encoder, weights):
    """The outcomes, and the share of queries whose entry has gone that get `none`."""
    found, orphans, removals = [], [], whole.removals(SEED)
    answerable = {query.text for query in whole.queries if query.relevant}
    for draw, scene in enumerate(removals):
        scene = scene.sampled(MOST_QUERIES, random.Random(draw)) if len(removals) > 1 else scene
        found += (own := outcomes(scene, encoder, weights))
        for query, outcome in zip(scene.queries, own, strict=True):
            if query.text in answerable and not outcome.answerable:
                orphans.append(outcome.decision == "none")
    return metrics.decision_figures(found), fmean(orphans)


def print_shares(header, rows, with_mean=False):
    if with_mean:
        rows = [*rows, ("mean", *map(fmean, list(zip(*rows, strict=True))[1:]))]
    print_table(header, [(name, *map(percent, row)) for name, *row in rows])


def whole_tasks(tasks, encoders, weights):
    rows = []
    for task in tasks:
        whole, encoder, own = scenes.Scene.of(task), encoders[task.language], weights[task.name]
        found = outcomes(whole, encoder, own)
        figures = metrics.ranking_figures(found) | metrics.decision_figures(found)
        plain = metrics.ranking_figures(
            outcomes(whole, encoder, defaults()["embedding"], EMBEDDING)
        )
        removed, orphans = with_removals(whole, encoder, own)
        cells = (figures[key] for key in ("p_at_1", "precision", "coverage", "calibration_error"))
        rows.append((task.name, plain["p_at_1"], *cells, removed["precision"], orphans))
    header = "embedding", "P@1", "precision", "coverage", "ECE", "-30%: precision", "none"
    print_shares(("task", *header), rows, with_mean=True)


def one_wording(tasks, encoders, weights):
    rows = []
    for task in (task for task in tasks if scenes.Scene.of(task).has_variants):
        scene = scenes.Scene.of(task).with_wordings("one wording", [1])
        for language, encoder in encoders.items():
            figures = metrics.decision_figures(outcomes(scene, encoder, weights[task.name]))
            rows.append((f"{task.name}, {language}", figures["precision"], figures["coverage"]))
    print_shares(("one wording", "precision", "coverage"), rows)


def few_entries(tasks, encoders, weights):
    """With the default language. Each entry has one wording."""
    found, chance = defaultdict(list), random.Random(SEED)
    for task in tasks:
        whole = scenes.Scene.of(task).with_wordings("one wording", [1])
        strangers = scenes.strangers(whole, tasks, is_for_fitting=False)
        for size, draws in SIZES.items():
            for draw in range(draws if size < len(task.entries) else 0):
                small, where = whole.small(size, chance), "filtered" if draw % 2 else "stored"
                small = small.among(whole) if draw % 2 else small
                count = min(4 * size + 4, 60)
                asked = [chance.sample(texts, min(count, len(texts))) for texts in strangers]
                own = small, small.asked("unrelated", asked[0]), small.asked("small talk", asked[1])
                for scene in own:
                    results = outcomes(scene, encoders["multilingual"], weights[task.name])
                    found[size, where, scene.kind] += results
    rows = []
    for size, where in dict.fromkeys(key[:2] for key in sorted(found)):
        own, *others = (
            metrics.decision_figures(found[size, where, kind])
            for kind in ("small", "unrelated", "small talk")
        )
        false = (figures["unanswerable_match"] for figures in (*others, own))
        rows.append((f"{size}, {where}", *false, own["precision"], own["coverage"]))
    header = "match: unrelated", "small talk", "on topic", "precision", "coverage"
    print_shares(("entries", *header), rows)


def help_desks(tasks, encoders, weights):
    """With the default language, for tasks whose queries have a `kind`."""
    by_task = {}
    for task in (task for task in tasks if task.kinds):
        found = outcomes(scenes.Scene.of(task), encoders["multilingual"], weights[task.name])
        by_task[task.name] = list(zip(task.kinds, found, strict=True))
    rows = []
    for name, found in (by_task | {"all": [*chain(*by_task.values())]}).items() if by_task else ():
        every = metrics.decision_figures([own for _, own in found])
        plain = metrics.decision_figures([own for kind, own in found if kind != "answer_only"])
        offered = [o.rank == 1 and o.decision != "none" for k, o in found if k == "answer_only"]
        cells = every["precision"], plain["coverage"], fmean(offered), every["unanswerable_none"]
        rows.append((name, *cells))
    header = "precision", "coverage", "answer only: offered", "unanswerable: none"
    if rows:
        print_shares(("help desk", *header), rows)


TABLES = {own.__name__: own for own in (whole_tasks, one_wording, few_entries, help_desks)}


async def load_encoders(data, source):
    settings = Settings(data=data, model={"embedding": source} if source else {})
    async with open_engine(settings) as engine:
        return {name: await Encoder.named(engine, role) for name, role in ENCODER_ROLES.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--encoder", help="For every language, in place of the defaults.")
    parser.add_argument("--only", action="append", choices=TABLES)
    arguments = parser.parse_args()
    tasks = [task for folder in arguments.folders for task in scenes.read_tasks(folder)]
    weights = defaultdict(lambda: defaults()["auto"])
    with tempfile.TemporaryDirectory() as data:
        encoders = asyncio.run(load_encoders(Path(data), arguments.encoder))
        for name in arguments.only or TABLES:
            TABLES[name](tasks, encoders, weights)


if __name__ == "__main__":
    main()
