"""Fits the shipped weights, and reports each task with a fit that left it out.

python benchmarks/fit_defaults.py TASKS_FOLDER [--write]
"""

import argparse
import asyncio
import random
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import scenes
from in_process import model_of
from samesay_cli.output import percent, print_table
from samesay_cli.tasks import Task
from samesay_methods import metrics
from samesay_methods.calibration import Calibration
from samesay_methods.fusion import CLOSE_CALL, Fusion
from samesay_search.matching import defaults
from samesay_search.matching.methods import METHODS
from samesay_search.records import Weights
from samesay_search.tuning import fitting
from samesay_server.engine import open_engine
from samesay_server.settings import Settings

# For each method: the signals that rank, the signals that calibrate, and the queries a scene.
LEXICAL = "unmet unasked other_question "
FEATURES = {
    "auto": (
        "cosine centroid reconstruction words word_coverage character_coverage character_lead "
        "holds_keyword",
        LEXICAL
        + "centroid breadth reconstruction characters character_coverage phrasings_by_crowding",
        1_500,
    ),
    "bm25": ("words", LEXICAL + "words", 600),
    "embedding": ("cosine", LEXICAL + "cosine", 600),
    "sotm": ("pair_model", LEXICAL + "pair_model words", 100),
    "ssf": ("ssf", LEXICAL + "ssf words", 300),
}
ALWAYS = "bias odds share size phrasings near_twin_by_size contradicted "
FUSION_L2, CALIBRATION_L2 = 60, 10
# Its queries share an answer with their entry and are often not paraphrases, so it counts for less.
LOOSELY_LABELLED = "agri"


async def gather(engine, tasks):
    """For each method, every scene with its trials. Each task's trials weigh the same in all."""
    found = {method: [] for method in FEATURES}
    for task in tasks:
        for scene in scenes.fitting_scenes(task):
            view = await scenes.load(engine, scene)
            for method, (_, _, most) in FEATURES.items():
                if method == "auto" or (
                    scene.language == task.language and scene.kind != "keywords"
                ):
                    queries = random.Random(0).sample(scene.queries, min(len(scene.queries), most))
                    found[method].append(
                        (scene, await scenes.trials(engine, view, queries, method))
                    )
    for runs in found.values():
        counts = Counter(scene.task for scene, trials in runs for _ in trials)
        for scene, trials in runs:
            importance = (0.3 if scene.task == LOOSELY_LABELLED else 1) / counts[scene.task]
            trials[:] = [replace(trial, importance=importance) for trial in trials]
    return found


def fit(method, runs, languages):
    ranking, calibrating, _ = FEATURES[method]
    signals, evidence = (
        dict.fromkeys(names.split(), 0.0) for names in (ranking, ALWAYS + calibrating)
    )
    every = [trial for _, trials in runs for trial in trials]
    fusion = fitting.fit_fusion(
        every, Fusion(sparse=signals, crowded=signals), FUSION_L2 if method == "auto" else 0.1
    )
    if method != "auto":
        fusion = fitting.order_kept(fusion)
    seen = [
        (scene, [fitting.Observation.of(t, t.ranked(fusion, METHODS[method])) for t in trials])
        for scene, trials in runs
        if scene.kind != "keywords"  # they say which entry is meant, not that it says the same
    ]
    calibration = fitting.fit_calibration(
        [observation for _, observations in seen for observation in observations],
        Calibration(first=evidence, others=evidence, thresholds=[]),
        CALIBRATION_L2,
    )
    groups = {}
    for scene, observations in seen:
        is_hardest = scene.kind == "removed" and scene.language == languages[scene.task]
        if is_hardest and scene.task != LOOSELY_LABELLED:
            scored = [(o, calibration.chances(o.evidence)[0]) for o in observations]
            groups.setdefault(scene.task, []).extend(scored)
    thresholds = fitting.fit_thresholds(list(groups.values()))
    return Weights(
        fusion=fusion, calibration=calibration.model_copy(update={"thresholds": thresholds})
    )


async def report(engine, title, tasks, weights):
    rows = []
    for task in tasks:
        whole = scenes.Scene.of(task)
        found, *others = [
            await scenes.outcomes(engine, scene, weights[task.name])
            for scene in (whole, *whole.removals(seed=100))
        ]
        figures = metrics.ranking_figures(found) | metrics.decision_figures(found)
        removed = metrics.decision_figures([outcome for own in others for outcome in own])
        orphans = [
            outcome.decision == "none"
            for own in others
            for outcome, query in zip(own, task.queries, strict=True)
            if query.relevant and not outcome.answerable
        ]
        keys = ("p_at_1", "precision", "coverage", "calibration_error", "unanswerable_match")
        row = [*(figures[key] for key in keys), removed["precision"], removed["calibration_error"]]
        rows.append((task.name, *row, fmean(orphans)))
    rows.append(
        ("mean", *(None if None in c else fmean(c) for c in list(zip(*rows, strict=True))[1:]))
    )
    header = (
        "P@1",
        "precision",
        "coverage",
        "ECE",
        "false match",
        "-30%: precision",
        "ECE",
        "none",
    )
    print_table((title, *header), [(name, *map(percent, row)) for name, *row in rows])


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--write", action="store_true", help=f"replace {defaults.FILE.name}")
    arguments = parser.parse_args()
    tasks = [Task.read(folder) for folder in sorted(arguments.tasks.iterdir())]
    languages = {task.name: task.language for task in tasks}
    with tempfile.TemporaryDirectory() as data:
        async with open_engine(Settings(data=Path(data))) as engine:
            runs = await gather(engine, tasks)
            shipped = {method: fit(method, runs[method], languages) for method in FEATURES}
            trials = [t for scene, own in runs["auto"] if scene.kind == "whole" for t in own]
            random.Random(0).shuffle(trials)
            pair_model = model_of(await engine.models.named("bert", "pair", "model"))
            fusion = shipped["auto"].fusion
            chosen = fitting.pair_settings(trials, fusion, pair_model, 1_500, [CLOSE_CALL])
            fusion = fusion.model_copy(update=chosen)
            shipped["auto"] = shipped["auto"].model_copy(update={"fusion": fusion})
            if arguments.write:
                defaults.FILE.write_bytes(
                    defaults.FORMAT.dump_json(shipped, indent=1, exclude_none=True) + b"\n"
                )
            left_out = {
                name: fit("auto", [run for run in runs["auto"] if run[0].task != name], languages)
                for name in languages
            }
            await report(engine, "left out", tasks, left_out)
            await report(engine, "shipped", tasks, dict.fromkeys(languages, shipped["auto"]))


if __name__ == "__main__":
    asyncio.run(main())
