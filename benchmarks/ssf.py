"""SSF's three strategies beside WJ, WMD and the encoder: accuracy, speed, and the paper's task.

    python benchmarks/ssf.py DATA_FOLDER [--peers FOLDER] [--only SET]...

All use the same words and word vectors, from raw text to scores. WMD is timed in the peers' own
environment, and the rest in this process. The encoder also has the workers. Times are the best of a
few passes, so the vectors of unseen words are cached.
"""

import argparse
import asyncio
import gzip
import json
import random
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.stats import spearmanr
from threadpoolctl import threadpool_limits

from in_process import CONTEXT
from peers.install import Environment
from samesay_cli.output import percent, print_table
from samesay_methods.fusion import unit
from samesay_methods.glossary import Glossary
from samesay_methods.sentences import sentence_spans
from samesay_methods.word_weights import frequency_bag, general_idf, idf_bag, written_words
from samesay_search.similarity.pairs import by_ssf
from samesay_search.similarity.ssf import ssf_scores
from samesay_search.similarity.word_vectors import centred
from samesay_server.engine import open_engine
from samesay_server.scorer import ScoreOptions
from samesay_server.settings import Settings

PAIR_SETS = ["stsb-en/dev", "stsb-en/test", "stsb-zh/dev", "stsb-zh/test", "lcqmc/dev"]
ARTICLE_SETS = ["bbc-en", "csl-zh"]
PAIRS, ARTICLES, TITLES, OTHERS = 1_500, 200, 150, 20
STRATEGIES = {"SSFP": "indexed", "SSFN": "naive", "SSFT": "temporary"}
CACHE = CONTEXT.cache(skip=False)
GLOSSARY = Glossary()


def content_words(text):
    return list(frequency_bag(written_words(GLOSSARY.read(text))))


async def cut(pairs):
    bags = {text: content_words(text) for text in {text for pair in pairs for text in pair}}
    return [(bags[a], bags[b]) for a, b in pairs]


async def timed(score, requests, passes):
    """The scores, and the seconds of the best pass."""
    seconds = []
    for _ in range(passes):
        start = time.perf_counter()
        scores = [await score(pairs) for pairs in requests]
        seconds.append(time.perf_counter() - start)
    return scores, min(seconds)


def rate(requests, seconds):
    return f"{sum(map(len, requests)) / seconds:,.0f}"


async def wj(vectors, requests, passes):
    """Each word's best cosine in the other text, averaged with IDF weights."""

    def measure(a, b):
        cosines = np.array([vectors[w] for w in a]) @ np.array([vectors[w] for w in b]).T
        best = np.concatenate((cosines.max(axis=1), cosines.max(axis=0)))
        return np.average(best, weights=list(map(general_idf, a + b)))

    async def score(pairs):
        return [measure(a, b) if a and b else -2 for a, b in pairs]

    return await timed(score, requests, passes)


async def wmd(peers, vectors, requests, passes):
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, list(vectors.values()))
        job = {"words": list(vectors), "file": file.name, "requests": requests, "passes": passes}
        result = await asyncio.to_thread(peers.run, "peers.wmd", job=job)
    return result["scores"], result["seconds"]


async def scorers(engine, peers, texts):
    """The peers, which take words, and all that take text. Each gives what `timed` does."""
    source = CONTEXT.words(await engine.words.named(""), skip_cache=False)
    words = sorted({word for text in texts for word in content_words(text)})
    encoded = source.encoder.embed(words, "query").values
    vectors = dict(zip(words, unit(centred(words, encoded, source.table.centres)), strict=True))

    async def ssf(strategy, weights, pairs):
        return [own.score for own in by_ssf(source, pairs, strategy, weights, CACHE)]

    async def encoder(pairs):
        options = ScoreOptions("embedding", skip_cache=True)
        return [own.score for own in await engine.scorer.score(pairs, "query", options)]

    async def from_text(peer, requests, passes):
        bags, cutting = await timed(cut, requests, passes)
        scores, seconds = await peer(bags, passes)
        return scores, cutting + seconds

    on_words = {"WJ": partial(wj, vectors), "WMD": partial(wmd, peers, vectors)}
    ours = {name: partial(ssf, strategy, "idf") for name, strategy in STRATEGIES.items()}
    ours |= {"SSFP, paper's weights": partial(ssf, "indexed", "frequency"), "encoder": encoder}
    ours = {name: partial(timed, score) for name, score in ours.items()}
    return on_words, ours | {name: partial(from_text, peer) for name, peer in on_words.items()}


def passes_for(name):
    return 1 if name == "encoder" else 3


async def on_pairs(engine, peers, file):
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        rows = [line.rstrip("\n").split("\t") for line in lines][:PAIRS]
    pairs, labels = [tuple(row[:2]) for row in rows], [float(row[2]) for row in rows]
    cells = {}
    _, named = await scorers(engine, peers, [text for pair in pairs for text in pair])
    for name, run in named.items():
        (scores,), seconds = await run([pairs], passes_for(name))
        cells[name] = f"{percent(spearmanr(scores, labels)[0])} ({rate([pairs], seconds)})"
    return cells


async def from_words(engine, on_words, requests):
    """Pairs a second for the comparison alone, with texts already cut into weighted words."""
    source = CONTEXT.words(await engine.words.named(""), skip_cache=False)
    bags = [await cut(pairs) for pairs in requests]
    groups = [
        [(idf_bag(pairs[0][0], general_idf), [idf_bag(b, general_idf) for _, b in pairs])]
        for pairs in bags
    ]

    async def score(strategy, own):
        return ssf_scores(own, source, strategy, CACHE)

    seconds = {}
    for name, strategy in STRATEGIES.items():
        _, seconds[name] = await timed(partial(score, strategy), groups, 3)
    for name, peer in on_words.items():
        _, seconds[name] = await peer(bags, 3)
    return {name: rate(requests, own) for name, own in seconds.items()}


async def on_articles(engine, peers, file):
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
    on_words, named = await scorers(engine, peers, titles + [s for body in bodies for s in body])
    del named["encoder"], named["SSFP, paper's weights"]
    columns = {"own first": {}, "from text": {}}
    for name, run in named.items():
        columns["from text"][name] = rate(own, (await run(own, 3))[1])
        columns["own first"][name] = "as SSFP"
        if name not in ("SSFN", "SSFT"):
            scores, _ = await run(mixed, 1)
            # Its own sentences come last, so a tie counts against it.
            found = [np.argmax(s) >= len(s) - len(b) for s, b in zip(scores, bodies, strict=False)]
            columns["own first"][name] = percent(fmean(found))
    columns["from words"] = await from_words(engine, on_words, own)
    columns["from words, 21 articles"] = await from_words(engine, on_words, mixed[:15])
    return columns


def show(title, columns):
    names = next(iter(columns.values()))
    print_table(
        (title, *columns), [(name, *(cells[name] for cells in columns.values())) for name in names]
    )


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", type=Path, default=Path("~/.cache/samesay-peers"))
    parser.add_argument("--only", action="append", choices=PAIR_SETS + ARTICLE_SETS)
    arguments = parser.parse_args()
    wanted = arguments.only or PAIR_SETS + ARTICLE_SETS
    data, peers = arguments.data, Environment(arguments.peers)
    peers.install()
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        async with open_engine(Settings(data=Path(scratch))) as engine:
            pairs = {
                name: await on_pairs(engine, peers, data / f"pairs/{name}.tsv.gz")
                for name in PAIR_SETS
                if name in wanted
            }
            if pairs:
                show("Spearman (pairs a second)", pairs)
            for name in filter(wanted.__contains__, ARTICLE_SETS):
                show(name, await on_articles(engine, peers, data / f"articles/{name}.jsonl.gz"))


if __name__ == "__main__":
    asyncio.run(main())
