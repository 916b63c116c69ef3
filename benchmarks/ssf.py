"""SSF's three strategies beside WJ, WMD and the encoder: accuracy, speed, and the paper's task.

    python benchmarks/ssf.py DATA_FOLDER

All run in this process, on the same words and word vectors, from raw text to scores. The encoder
also has the workers. Times are the best of a few passes, so the vectors of unseen words are cached.
"""

import argparse
import asyncio
import functools
import gzip
import json
import random
import tempfile
import time
from pathlib import Path
from statistics import fmean

import numpy as np
from gensim.models import KeyedVectors
from scipy.stats import spearmanr
from threadpoolctl import threadpool_limits

from samesay_cli.output import percent, print_table
from samesay_methods.fusion import unit
from samesay_methods.glossary import Glossary
from samesay_methods.sentences import sentence_spans
from samesay_methods.word_weights import frequency_bag, general_idf, idf_bag, written_words
from samesay_server.engine import open_engine
from samesay_server.settings import Settings
from samesay_server.similarity.scorer import Options
from samesay_server.similarity.ssf import ssf_scores
from samesay_server.words.sources import centred

PAIR_SETS = ["stsb-en/dev", "stsb-en/test", "stsb-zh/dev", "stsb-zh/test", "lcqmc/dev"]
ARTICLE_SETS = ["bbc-en", "csl-zh"]
PAIRS, ARTICLES, TITLES, OTHERS = 1_500, 200, 150, 20
SERVED = {
    "SSFP": Options("ssf", strategy="indexed"),
    "SSFN": Options("ssf", strategy="naive"),
    "SSFT": Options("ssf", strategy="temporary"),
    "SSFP, paper's weights": Options("ssf", weights="frequency"),
    "encoder": Options("embedding", skip_cache=True),
}
GLOSSARY = Glossary()


def content_words(text):
    return list(frequency_bag(written_words(GLOSSARY.read(text))))


def wj(vectors, a, b):
    """Each word's best cosine in the other text, averaged with IDF weights."""
    cosines = vectors[a] @ vectors[b].T
    best = np.concatenate((cosines.max(axis=1), cosines.max(axis=0)))
    return np.average(best, weights=list(map(general_idf, a + b)))


def wmd(vectors, a, b):
    return -vectors.wmdistance(a, b)


async def scorers(engine, texts):
    """The peers' word vectors, and functions that take pairs and give their scores."""
    source = await engine.words.named("")
    words = sorted({word for text in texts for word in content_words(text)})
    encoded = (await source.encoder.embed(words, "query")).values
    vectors = KeyedVectors(encoded.shape[1])
    vectors.add_vectors(words, unit(centred(words, encoded, source.table.centres)))

    def served(options):
        async def score(pairs):
            return (await engine.scorer.pairs(pairs, options)).values

        return score

    def peer(measure):
        async def score(pairs):
            bags = {text: content_words(text) for text in {text for pair in pairs for text in pair}}
            return [
                measure(vectors, bags[a], bags[b]) if bags[a] and bags[b] else -2 for a, b in pairs
            ]

        return score

    return vectors, {name: served(options) for name, options in SERVED.items()} | {
        "WJ": peer(wj),
        "WMD": peer(wmd),
    }


async def timed(score, requests, passes):
    """The scores, and the pairs a second of the best pass."""
    seconds = []
    for _ in range(passes):
        start = time.perf_counter()
        scores = [await score(pairs) for pairs in requests]
        seconds.append(time.perf_counter() - start)
    return scores, sum(map(len, requests)) / min(seconds)


def passes_for(name):
    return 1 if name == "encoder" else 3


async def on_pairs(engine, file):
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        rows = [line.rstrip("\n").split("\t") for line in lines][:PAIRS]
    pairs, labels = [tuple(row[:2]) for row in rows], [float(row[2]) for row in rows]
    cells = {}
    for name, score in (await scorers(engine, [text for pair in pairs for text in pair]))[
        1
    ].items():
        (scores,), rate = await timed(score, [pairs], passes_for(name))
        cells[name] = f"{percent(spearmanr(scores, labels)[0])} ({rate:,.0f})"
    return cells


async def from_words(engine, vectors, requests):
    """Pairs a second for the comparison alone, with texts already cut into weighted words."""
    source = await engine.words.named("")

    def bag(text):
        return idf_bag(content_words(text), general_idf)

    groups = [[(bag(pairs[0][0]), [bag(b) for _, b in pairs])] for pairs in requests]
    count = sum(map(len, requests)) / len(groups)

    def peer(measure):
        async def score(group):
            return [measure(vectors, list(a), list(b)) for a, own in group for b in own if a and b]

        return score

    scores = {
        name: functools.partial(
            ssf_scores, vectors=source, strategy=options.strategy, cache=engine.cache
        )
        for name, options in SERVED.items()
        if options.strategy
    } | {"WJ": peer(wj), "WMD": peer(wmd)}
    return {
        name: f"{count * (await timed(score, groups, 3))[1]:,.0f}" for name, score in scores.items()
    }


async def on_articles(engine, file):
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        articles = random.Random(0).sample(list(map(json.loads, lines)), ARTICLES)
    bodies = [[a["body"][i:j] for i, j in sentence_spans(a["body"])] for a in articles]
    titles = [article["title"] for article in articles]
    own = [
        [(title, sentence) for sentence in body] for title, body in zip(titles, bodies, strict=True)
    ]
    mixed = [
        [(titles[n], s) for other in range(OTHERS, -1, -1) for s in bodies[(n + other) % ARTICLES]]
        for n in range(TITLES)
    ]
    vectors, named = await scorers(engine, titles + [s for body in bodies for s in body])
    del named["encoder"], named["SSFP, paper's weights"]
    columns = {"own first": {}, "from text": {}}
    for name, score in named.items():
        columns["from text"][name] = f"{(await timed(score, own, 3))[1]:,.0f}"
        columns["own first"][name] = "as SSFP"
        if name not in ("SSFN", "SSFT"):
            scores, _ = await timed(score, mixed, 1)
            # Its own sentences come last, so a tie counts against it.
            found = [np.argmax(s) >= len(s) - len(b) for s, b in zip(scores, bodies, strict=False)]
            columns["own first"][name] = percent(fmean(found))
    columns["from words"] = await from_words(engine, vectors, own)
    columns["from words, 21 articles"] = await from_words(engine, vectors, mixed[:15])
    return columns


def show(title, columns):
    names = next(iter(columns.values()))
    print_table(
        (title, *columns), [(name, *(cells[name] for cells in columns.values())) for name in names]
    )


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        async with open_engine(Settings(data=Path(scratch))) as engine:
            pairs = {n: await on_pairs(engine, data / f"pairs/{n}.tsv.gz") for n in PAIR_SETS}
            show("Spearman (pairs a second)", pairs)
            for name in ARTICLE_SETS:
                show(name, await on_articles(engine, data / f"articles/{name}.jsonl.gz"))


if __name__ == "__main__":
    asyncio.run(main())
