"""Fits the judge of near twins, on public labelled pairs and on the pairs in `data/`.

python benchmarks/fit_judge.py PAIRS_FOLDER [--write]
"""

import argparse
import asyncio
import itertools
import random
import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

import scenes
from decisions import load_encoders
from samesay_files.text import read_text
from samesay_methods.glossary import Glossary
from samesay_methods.normalise import has_han
from samesay_methods.reference_texts import reference_texts
from samesay_methods.verifying.alignment import Alignment, text_of
from samesay_methods.verifying.conflicts import find_conflict
from samesay_methods.verifying.judge import Judge, are_near_twins
from samesay_search.matching import defaults
from samesay_search.matching.verifying import Case, differences

# None of these shares a pair with the tasks or the pairs that the judge is measured on.
PUBLIC = {"qqp/train": 3_000, "bq/train": 800, "atec/train": 800, "oppo/train": 400}
SHARES = {"public": 1, "written": 1.2, "help desks": 0.3}
LEAST_COSINE = 0.55  # a pair that is further apart would be no match anyway
L2_STRENGTH, LEAST_CHANCE = 2e-4, 0.55
FRAMES = [
    *[("How do I", own) for own in ("how can I", "I want to", "what's the way to")],
    *[("Can I", own) for own in ("Is it possible to", "am I able to")],
    *[("What is", "Could you tell me"), ("Where is", "where can I find"), ("Do you", "Can you")],
    *[("怎么", own) for own in ("如何", "请问怎样", "我想")],
    *[("如何", "怎么"), ("可以", "能"), ("怎么办", "咋办啊"), ("是多少", "多少呢")],
]
GLOSSARY = Glossary()


class Pair(NamedTuple):
    query: str
    entry: str
    is_same: bool
    source: str


def alignment_of(pair):
    query, entry = (text_of(text, GLOSSARY.read(text), GLOSSARY) for text in pair[:2])
    return Alignment(query, entry)


def needs_judging(pair):
    own = alignment_of(pair)
    return are_near_twins(own) and any(own.spans) and not find_conflict(own)


def public_pairs(folder):
    pairs = []
    for name, count in PUBLIC.items():
        rows = [
            line.split("\t") for line in read_text(folder / f"{name}.tsv.gz").split("\n") if line
        ]
        random.Random(0).shuffle(rows)
        every = (Pair(a, b, label == "1", "public") for a, b, label in rows if "*" not in a + b)
        pairs += itertools.islice(filter(needs_judging, every), count)
    return pairs


def written_pairs():
    """Each in both directions, as it stands and with the query put in other grammar."""
    pairs, chance, is_same = [], random.Random(0), False
    for line in (scenes.DATA / "near_twins.txt").read_text("utf-8").splitlines():
        is_same |= line == "[same]"
        if found := re.search(r"\{(.*)/(.*)\}", line) if line[0] != "#" else None:
            texts = [line.replace(found[0], own) for own in found.groups()]
            for query, entry in (texts, texts[::-1]):
                frames = [own for own in FRAMES if own[0] in query]
                other = query.replace(*chance.choice(frames)) if frames else None
                forms = query, other, query.lower() if query.isascii() else None
                pairs += [Pair(own, entry, is_same, "written") for own in forms if own]
    english, chinese = reference_texts()
    for texts in (
        *zip(english.questions, chinese.questions, strict=True),
        *zip(english.rewordings, chinese.questions, strict=True),
    ):
        pairs += [Pair(*own, True, "written") for own in (texts, texts[::-1])]
    return list(filter(needs_judging, pairs))


def help_desk_pairs():
    pairs = [
        Pair(query.text, entry.text, True, "help desks")
        for task in scenes.read_tasks(scenes.DATA / "helpdesks")
        for query, kind in zip(task.queries, task.kinds, strict=True)
        for entry in task.entries
        if [entry.id] == query.relevant and kind in ("short", "keyword")
    ]
    return list(filter(needs_judging, pairs))


def examples_of(pairs, encoders):
    """Each pair with its differences, as each encoder that can read it sees them."""
    examples = []
    for language, (model, reference) in encoders.items():
        own = [p for p in pairs if language != "en" or not has_han(p.query + p.entry)]
        texts = [[GLOSSARY.read(pair[side]).text for pair in own] for side in (0, 1)]
        raw = np.vecdot(
            model.embed(texts[0], "query").values, model.embed(texts[1], "document").values
        )
        near = []
        for pair, cosine in zip(own, raw.tolist(), strict=True):
            cosine = reference.query_scale(has_han(pair.query), has_han(pair.entry)).standard(
                cosine
            )
            if cosine >= LEAST_COSINE:
                near.append((pair, Case(alignment_of(pair), cosine, reference)))
        found = differences([case for _, case in near], model)
        examples += [(pair, own) for (pair, _), own in zip(near, found, strict=True) if own]
    return examples


def fit(examples):
    """A pair says the same if each of its differences is harmless."""
    rows = [(n, own) for n, (_, found) in enumerate(examples) for own in found]
    kinds = ["replaced" if own.asked and own.stored else "unpaired" for _, own in rows]
    names = sorted(
        {(kind, name) for kind, (_, own) in zip(kinds, rows, strict=True) for name in own.features}
    )
    table = np.array(
        [
            [own.features[name] if kind == wanted else 0 for wanted, name in names]
            for kind, (_, own) in zip(kinds, rows, strict=True)
        ],
        float,
    )
    owners, labels = np.array([n for n, _ in rows]), np.array([p.is_same for p, _ in examples])
    sources = [pair.source for pair, _ in examples]
    importance = np.array([SHARES[own] / Counter(sources)[own] for own in SHARES])[
        [*map([*SHARES].index, sources)]
    ]

    def objective(weights):
        logits = table @ weights
        log_same = np.minimum(np.bincount(owners, log_expit(logits), len(labels)), -1e-9)
        loss = -np.where(labels, log_same, np.log(-np.expm1(log_same)))
        slope = importance * np.where(labels, -1, 1 / np.expm1(-log_same))
        gradient = table.T @ (slope[owners] * expit(-logits))
        return (
            importance @ loss + L2_STRENGTH * weights @ weights,
            gradient + 2 * L2_STRENGTH * weights,
        )

    weights = minimize(objective, np.zeros(len(names)), jac=True, method="L-BFGS-B").x.round(3)
    fitted = {"replaced": {}, "unpaired": {}}
    for (kind, name), weight in zip(names, weights.tolist(), strict=True):
        fitted[kind][name] = weight
    return Judge(**fitted, least=LEAST_CHANCE)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--write", action="store_true", help=f"replace {defaults.JUDGE_FILE.name}")
    arguments = parser.parse_args()
    pairs = public_pairs(arguments.pairs) + written_pairs() + help_desk_pairs()
    with tempfile.TemporaryDirectory() as data:
        judge = fit(examples_of(pairs, asyncio.run(load_encoders(Path(data), None))))
    print(content := judge.model_dump_json(indent=1))
    if arguments.write:
        defaults.JUDGE_FILE.write_text(content + "\n")


if __name__ == "__main__":
    main()
