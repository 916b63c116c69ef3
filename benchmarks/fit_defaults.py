"""Fits the shipped weights, and reports each task with a fit that left it out.

python benchmarks/fit_defaults.py TASKS_FOLDER [--method NAME]... [--write]
"""

import argparse
import asyncio
import gc
import multiprocessing
import random
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import scenes
from decisions import TABLES, search_of
from in_process import CONTEXT, Encoder, model_of
from samesay_methods.calibration import DOUBTFUL, Calibration, Threshold
from samesay_methods.fusion import CLOSE_CALL, Fusion
from samesay_search.matching import answers, defaults, pipeline
from samesay_search.matching.candidates import find_candidates
from samesay_search.matching.methods import AUTO, METHODS
from samesay_search.matching.query import Asked, Models, Query
from samesay_search.matching.reading import readings
from samesay_search.matching.verifying import Claim, verified
from samesay_search.records import Weights
from samesay_search.tuning import fitting
from samesay_server.engine import open_engine
from samesay_server.models.roles import ENCODER_ROLES
from samesay_server.settings import Settings

# For each method: the signals that rank, the evidence that calibrates, and the share of queries.
VECTORS = "second_cosine weakness small_talk "
FEATURES = {
    "auto": (
        "cosine centroid reconstruction words word_coverage character_coverage character_lead "
        "holds_keyword",
        VECTORS + "centroid reconstruction characters character_coverage rival_word_coverage "
        "rival_reconstruction has_answer in_answer",
        1,
    ),
    "bm25": ("words", "phrasings words", 0.5),
    "embedding": ("cosine", VECTORS + "phrasings cosine", 0.5),
    "sotm": ("pair_model", "phrasings pair_model words", 0.04),
    "ssf": ("ssf", "phrasings ssf words", 0.1),
}
ALWAYS = "bias odds share size near_twin_by_size contradicted unmet unasked other_question "
FUSION_L2, CALIBRATION_L2 = 60, 30
MOST_OF_A_SCENE = 1_200  # one with more queries counts as this many
# Where entries crowd, a query with no answer gets middling scores too, so `unsure` needs more.
OFFERING = {"neighbours": Threshold(score=0.5, rise=1.4), "density": Threshold(score=0.5, rise=0)}
HELP_DESKS = "help desks"
# agri's queries share an answer with their entry, and are often not paraphrases.
IMPORTANCE = {"agri": 0.3, HELP_DESKS: 1.5}


def trials_of(scene, encoder, method, models):
    search = search_of(scene, encoder, defaults.defaults()[method.name])
    view, allowed, *_ = search
    typed = [view.glossary.read(query.text) for query in scene.queries]
    if method.repairs_queries:
        typed = [readings(view, own, allowed)[0].phrasing for own in typed]
    queries = [Query(search, phrasing) for phrasing in typed]
    find_candidates(method, models._replace(encoder=encoder.model), queries)
    slots = {entry.id: slot for slot, entry in enumerate(scene.entries)}
    return [
        fitting.Trial(
            view, q.phrasing, allowed, q.candidates, frozenset(map(slots.get, own.relevant))
        )
        for own, q in zip(scene.queries, queries, strict=True)
        if q.candidates.rows and not view.same_text(q.phrasing.text, allowed)
    ]


def gather(tasks, groups, encoders, method, models):
    """Each scene, with its group of tasks, its encoder's role and its trials."""
    runs, chance, share = [], random.Random(0), FEATURES[method.name][2]
    for task in tasks:
        roles = [ENCODER_ROLES[task.language], ENCODER_ROLES["multilingual"]]
        if len(task.entries) < 9_000:  # the larger one would take this slow encoder too long
            roles.append("embedding")
        for seed, role in enumerate(dict.fromkeys(roles if method.has_vectors else roles[:1])):
            for scene in scenes.fitting_scenes(task, tasks, seed):
                kept = [
                    query
                    for query in scene.queries
                    if chance.random() < share / (1 + (role == "embedding"))
                ]
                if kept and (method.name == "auto" or scene.kind != "keywords"):
                    trials = trials_of(replace(scene, queries=kept), encoders[role], method, models)
                    runs.append((scene, groups[task.name], role, trials))
    counts = Counter()
    for _, group, _, trials in runs:
        counts[group] += min(len(trials), MOST_OF_A_SCENE)
    for _, group, _, trials in runs:
        share = min(MOST_OF_A_SCENE / max(len(trials), 1), 1)
        importance = IMPORTANCE.get(group, 1) * share / counts[group]
        trials[:] = [replace(trial, importance=importance) for trial in trials]
    return runs


def fit(method, runs, encoders):
    ranking, calibrating, _ = FEATURES[method.name]
    signals, evidence = (dict.fromkeys(own.split(), 0.0) for own in (ranking, ALWAYS + calibrating))
    prior = Fusion(sparse=signals, crowded=signals)
    every = [trial for *_, trials in runs for trial in trials]
    if method.name == "auto":
        fusion = fitting.fit_fusion(every, prior, FUSION_L2)
    else:
        fusion = fitting.order_kept(fitting.fit_fusion(every, prior, 0.1))
    runs = [run for run in runs if run[0].kind != "keywords"]  # a keyword is no rewording
    rankings = [[trial.ranked(fusion, method) for trial in trials] for *_, trials in runs]
    seen = [
        list(map(fitting.Observation.of, run[-1], own, strict=True))
        for run, own in zip(runs, rankings, strict=True)
    ]
    density = "neighbours" if method.has_vectors else "density"
    calibration = fitting.fit_calibration(
        [observation for own in seen for observation in own],
        Calibration(first=evidence, others=evidence, thresholds=[], density=density),
        CALIBRATION_L2,
    )
    thresholds = thresholds_for(zip(runs, rankings, seen, strict=True), calibration, encoders)
    calibration = calibration.model_copy(
        update={"thresholds": thresholds, "offering": OFFERING[density]}
    )
    return Weights(fusion=fusion, calibration=calibration, is_standardised=True)


def verified_scores(rankings, observations, calibration, encoder):
    """Each observation with its score, which is 0 if verifying would hold it back."""
    scores = [calibration.chances(own.evidence)[0] for own in observations]
    places = [n for n, score in enumerate(scores) if score > DOUBTFUL]
    claims = [Claim(rankings[n], rankings[n].rows[0]) for n in places]
    for place, conflict in zip(places, verified(claims, encoder.model), strict=True):
        scores[place] *= not conflict
    return list(zip(observations, scores, strict=True))


def thresholds_for(observed, calibration, encoders):
    """They give the precision in each of several kinds of collection, with the default encoders.

    Words alone can't tell intents apart from one wording each, so that is asked only of vectors.
    """
    groups, checks = defaultdict(list), defaultdict(list)
    for (scene, group, role, _), rankings, seen in observed:
        if role == "embedding":
            continue
        if scene.kind in ("removed", "small"):
            into = groups[scene.kind, group == HELP_DESKS]
        elif scene.kind == "one wording" and calibration.density == "neighbours":
            into = checks[group, role]
        else:
            continue
        into += verified_scores(rankings, seen, calibration, encoders[role])
    return fitting.fit_thresholds([*groups.values()], calibration.density, [*checks.values()])


def with_answer_weights(weights, runs, encoders):
    """From what the answers bring up for the queries that the questions leave."""
    seen, labels = [], []
    for scene, group, role, trials in runs:
        if not (trials and scene.entries[0].answer and role != "embedding"):
            continue
        search, model = search_of(scene, encoders[role], weights), encoders[role].model
        labelled = scene.queries[:: 1 if group == HELP_DESKS else 4]
        asked = [Asked(search, query.text) for query in labelled]
        staged = zip(labelled, *pipeline.by_questions(AUTO, Models(model), asked), strict=True)
        left = [(own, query) for own, query, outcome in staged if outcome.decision != "match"]
        found = [answers.by_words(query) for _, query in left]
        answers.read_sentences([query for _, query in left], found, model)
        for (own, _), hits in zip(left, found, strict=True):
            seen += [
                fitting.Observation(hit.evidence, None, True, trials[0].importance) for hit in hits
            ]
            labels += [search.view.entry(hit.row).id in own.relevant for hit in hits]
    prior = dict.fromkeys(seen[0].evidence, 0.0)
    return weights.model_copy(
        update={"answers": fitting.fit_chance(seen, labels, prior, CALIBRATION_L2)}
    )


def with_pair_weight(weights, runs, pair_model):
    trials = [trial for scene, *_, own in runs if scene.kind == "whole" for trial in own]
    random.Random(0).shuffle(trials)
    chosen = fitting.pair_settings(trials, weights.fusion, pair_model, 600, [CLOSE_CALL])
    return weights.model_copy(update={"fusion": weights.fusion.model_copy(update=chosen)})


async def load_models(data):
    async with open_engine(Settings(data=data)) as engine:
        roles = (*ENCODER_ROLES.values(), "embedding")
        encoders = {role: await Encoder.named(engine, role) for role in roles}
        pair_model = model_of(await engine.models.named("bert", "pair", "model"))
        words = CONTEXT.words(await engine.words.named(""), skip_cache=False)
    return encoders, Models(None, pair_model, words)


def in_two_processes(action, items):
    """Forked, so that both have the trials, and the vectors that have been worked out."""
    global _action
    _action = action
    with multiprocessing.get_context("fork").Pool(2) as pool:
        return pool.map(_run_action, items, chunksize=1)


def _run_action(item):
    outcome = _action(item)
    sys.stdout.flush()
    return outcome


def fit_auto(tasks, groups, encoders, models):
    """The shipped weights, after tables in which each task has weights that never saw it."""
    runs = gather(tasks, groups, encoders, AUTO, models)
    shipped = with_answer_weights(fit(AUTO, runs, encoders), runs, encoders)

    def without(group):
        others = [run for run in runs if run[1] != group]
        return with_answer_weights(fit(AUTO, others, encoders), others, encoders)

    public = [task for task in tasks if groups[task.name] != HELP_DESKS]
    names = [task.name for task in public]
    left_out = dict(zip(names, in_two_processes(without, names), strict=True))
    by_language = {language: encoders[role] for language, role in ENCODER_ROLES.items()}
    in_two_processes(lambda name: TABLES[name](public, by_language, left_out), TABLES)
    return with_pair_weight(shipped, runs, models.pair_model)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--method", action="append", choices=FEATURES)
    parser.add_argument("--write", action="store_true", help=f"replace {defaults.FILE.name}")
    arguments = parser.parse_args()
    gc.disable()  # it would walk millions of objects that all stay alive
    public, desks = map(scenes.read_tasks, (arguments.tasks, scenes.DATA / "helpdesks"))
    groups = {task.name: task.name for task in public} | {task.name: HELP_DESKS for task in desks}
    tasks, shipped = public + desks, {}
    with tempfile.TemporaryDirectory() as data:
        encoders, models = asyncio.run(load_models(Path(data)))
        for method in map(METHODS.get, arguments.method or FEATURES):
            if method is AUTO:
                shipped[method.name] = fit_auto(tasks, groups, encoders, models)
            else:
                runs = gather(tasks, groups, encoders, method, models)
                shipped[method.name] = fit(method, runs, encoders)
    if arguments.write:
        shipped = defaults.FORMAT.validate_json(defaults.FILE.read_bytes()) | shipped
        content = defaults.FORMAT.dump_json(shipped, indent=1, exclude_none=True)
        defaults.FILE.write_bytes(content + b"\n")


if __name__ == "__main__":
    main()
