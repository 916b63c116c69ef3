"""Times each feature through gRPC, HTTP, embedded use and the command.

python benchmarks/interfaces.py DATA_FOLDER [--only WORDS]... [--duplicates ENTRIES]

The folder has faq/insurance-zh.jsonl.gz, articles/ and scale/. No default was fitted on them.
"""

import argparse
import itertools
import json
import random
import re
import statistics
import string
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import httpx
import psutil
from google.protobuf import json_format, message_factory

import samesay
import samesay_server
from samesay.v1 import feedback_pb2, index_pb2, match_pb2, similarity_pb2
from samesay_cli.output import print_table
from samesay_cli.tasks import upload
from samesay_files.entries import read_entries
from samesay_files.text import read_text
from samesay_server.models.roles import ENCODER_ROLES
from support.servers import Server, run_command
from timing import milliseconds

SECONDS_A_CELL, MOST_CALLS = 0.4, 60
SECONDS_BETWEEN_READINGS = 0.1
SMALL, LARGE, LOGGED = 300, 10_000, 1_000
FRESH = {"skip_cache": True}


def http_client(server):
    """The usual client, with each call sent as JSON."""
    http = httpx.Client(base_url=server.logged(r"JSON are at (\S+)"), timeout=300, trust_env=False)

    def post(method, request, **_):
        path = f"{method.containing_service.full_name}/{method.name}"
        reply = http.post(path, json=json_format.MessageToDict(request)).raise_for_status()
        return json_format.Parse(reply.text, message_factory.GetMessageClass(method.output_type)())

    client = samesay.Client(server.address)
    for module in (feedback_pb2, index_pb2, match_pb2, similarity_pb2):
        for service in module.DESCRIPTOR.services_by_name.values():
            for method in service.methods:
                client._connection._calls[method.input_type.name] = partial(post, method)
    return client


@contextmanager
def cpu_used(server):
    """Each process's seconds. A thread reads them, since a job's process ends with the job."""
    used, is_over = {}, threading.Event()

    def read():
        for process in server.processes():
            with suppress(psutil.NoSuchProcess):
                yield process.pid, sum(process.cpu_times()[:2])

    def follow():
        while True:
            is_last = is_over.wait(SECONDS_BETWEEN_READINGS)
            used.update((pid, seconds - before.get(pid, 0)) for pid, seconds in read())
            if is_last:
                return

    before = dict(read())
    (thread := threading.Thread(target=follow, daemon=True)).start()
    yield used.values()
    is_over.set()
    thread.join()


def timed(server, action, numbers):
    """The median milliseconds of a call, and the server's mean milliseconds of CPU."""
    with cpu_used(server) as seconds:
        end, times = time.monotonic() + SECONDS_A_CELL, []
        while not times or (time.monotonic() < end and len(times) < MOST_CALLS):
            times += milliseconds(action, [next(numbers)])
    return statistics.median(times), 1000 * sum(seconds) / len(times)


def lines_of(file):
    return [line for line in read_text(file).split("\n") if line.strip()]


class Inputs:
    def __init__(self, data):
        faq = read_entries(data / "faq/insurance-zh.jsonl.gz")
        self.faq = [replace(own, metadata={"part": n % 10}) for n, own in enumerate(faq)]
        english = random.Random(0).sample(lines_of(data / "scale/en.txt.gz"), 2 * LARGE)
        self.english = [
            samesay.Entry(str(n), text, metadata={"part": n % 10})
            for n, text in enumerate(english[:LARGE])
        ]
        self.asked = {"zh": [f"{own.text[2:]}呢" for own in faq], "en": english[LARGE:]}
        self.articles = {
            name[-2:]: list(map(json.loads, lines_of(data / f"articles/{name}.jsonl.gz")[:300]))
            for name in ("csl-zh", "bbc-en")
        }

    def query(self, language, number):
        return self.queries(language, number, 1)[0]

    def queries(self, language, number, count):
        texts = self.asked[language]
        return [texts[(number * count + n) % len(texts)] for n in range(count)]

    def article(self, language, number):
        own = self.articles[language][number % len(self.articles[language])]
        return own["title"], own["body"]

    def long_text(self, language, number):
        return " ".join(self.article(language, number + n)[1] for n in range(9))[:1_000]

    def unseen_words(self, number):
        letters = random.Random(number)
        return " ".join("".join(letters.choices(string.ascii_lowercase, k=7)) for _ in range(8))


def only_in_answers(faq, entries):
    """Clauses of the answers, for which Match quotes an answer."""
    clauses = [max(re.split("[，。！？；]", own.answer), key=len) for own in entries if own.answer]
    clauses = [clause for clause in clauses if clause.strip()]
    results = zip(clauses, faq.match_many(clauses, **FRESH), strict=True)
    return [text for text, r in results if r.hits and "the answer says" in str(r.hits[0].reasons)]


def collection_features(name, language, inputs, entries):
    """Each takes a client's collection and a number, which no other call has."""
    query, some = partial(inputs.query, language), partial(inputs.queries, language)
    methods = ("bm25", "embedding", "ssf", "sotm") if name != "small" else ()

    def match(**options):
        return lambda faq, n: faq.match(query(n), **options, **FRESH)

    features = {
        "match auto": match(),
        **{f"match {method}": match(method=method) for method in methods},
        "match, a filter": match(where={"part": 1}),
        "match, a range filter": match(where={"part": {"$gte": 5}}),
        "match, 1,000 characters": lambda faq, n: faq.match(inputs.long_text(language, n), **FRESH),
        "match_many, 100": lambda faq, n: faq.match_many(some(n, 100), **FRESH),
        "upsert, one": lambda faq, n: faq.upsert([{"id": "new", "text": query(n)}]),
        "entries, a search": lambda faq, n: faq.entries(20, search=query(n)),
        "entries, all": lambda faq, n: faq.entries(),
        "count, a filter": lambda faq, n: faq.count(where={"part": n % 10}),
        "unanswered": lambda faq, n: faq.unanswered(),
        "usage": lambda faq, n: faq.usage(),
        "duplicates": lambda faq, n: faq.duplicates(),
        "feedback": lambda faq, n: faq.feedback(query(n), right=entries[n % len(entries)].id),
    }
    return {
        f"{name}: {feature}": lambda client, n, own=own: own(client.collection(name), n)
        for feature, own in features.items()
    }


def text_features(language, inputs):
    query, some = partial(inputs.query, language), partial(inputs.queries, language)
    long, article = partial(inputs.long_text, language), partial(inputs.article, language)
    encoder = ENCODER_ROLES["en" if language == "en" else "multilingual"]
    features = {
        "embed, one": lambda client, n: client.embed([query(n)], encoder, **FRESH),
        "embed, 64": lambda client, n: client.embed(some(n, 64), encoder, **FRESH),
        "embed, 1,000 characters": lambda client, n: client.embed([long(n)], encoder, **FRESH),
        "rank_sentences": lambda client, n: client.rank_sentences(*article(n), **FRESH),
        "rank bert, ten": lambda client, n: client.rank(query(n), some(n, 10), "bert", **FRESH),
        "similarity": lambda client, n: client.similarity([some(n, 2)], **FRESH),
        "similarity ssf": lambda client, n: client.similarity([some(n, 2)], "ssf", **FRESH),
        "similarity ssf, 1,000 characters": lambda client, n: client.similarity(
            [(long(n), long(n + 9))], "ssf", **FRESH
        ),
    }
    return {f"{language}: {feature}": own for feature, own in features.items()}


def all_features(client, inputs):
    """Fills the collections, and their query logs."""
    features = {}
    for name, language, entries in (
        ("small", "zh", inputs.faq[:SMALL]),
        ("faq", "zh", inputs.faq),
        ("english", "en", inputs.english),
    ):
        kind = "en" if language == "en" else "multilingual"
        upload(faq := client.create_collection(name, kind, log_queries=True), entries)
        faq.match_many(inputs.asked[language][-min(LOGGED, len(entries)) :])
        features |= collection_features(name, language, inputs, entries)
    clauses, unseen = (
        only_in_answers(client.collection("faq"), inputs.faq[:200]),
        inputs.unseen_words,
    )
    features["faq: match, only in an answer"] = lambda own, n: own.collection("faq").match(
        clauses[n % len(clauses)], **FRESH
    )
    features["english: match ssf, eight unseen words"] = lambda own, n: own.collection(
        "english"
    ).match(unseen(n), method="ssf", **FRESH)
    features["en: similarity ssf, 16 unseen words"] = lambda own, n: own.similarity(
        [(unseen(n), unseen(-n - 10**6))], "ssf", **FRESH
    )
    return features | text_features("zh", inputs) | text_features("en", inputs)


def commands(inputs, scratch, data):
    (queries := scratch / "queries.txt").write_text("\n".join(inputs.queries("zh", 3, 500)))
    (document := scratch / "document.txt").write_text(inputs.article("en", 0)[1])
    labels = [{"text": text, "right": "e1"} for text in inputs.queries("zh", 1, 100)]
    (feedback := scratch / "labels.jsonl").write_text("\n".join(map(json.dumps, labels)))
    faq, sheet = "--collection=faq", scratch / "faq.xlsx"
    return {
        "match": ["match", inputs.query("zh", 0), faq],
        "match --where": ["match", inputs.query("zh", 1), faq, '--where={"part": 1}'],
        "match --file, 500": ["match", "--file", queries, faq, "--out", scratch / "found.csv"],
        "similarity": ["similarity", *inputs.queries("en", 0, 2)],
        "similarity --document": ["similarity", inputs.article("en", 0)[0], "--document", document],
        "unanswered, a sheet": ["unanswered", faq, "--out", scratch / "review.xlsx"],
        "feedback --file, 100": ["feedback", faq, "--file", feedback],
        "usage": ["usage", faq],
        "duplicates": ["duplicates", faq],
        "dump": ["dump", faq, "--out", scratch / "faq.jsonl"],
        "dump, a sheet": ["dump", faq, "--out", sheet],
        "import": ["import", data / "faq/insurance-zh.jsonl.gz", "--collection=copy"],
        "import, the same as a sheet": ["import", sheet, faq],
    }


def time_interfaces(data, scratch, is_wanted):
    inputs, numbers, folder = Inputs(data), itertools.count(), scratch / "data"
    rows, command_rows = [], []
    with Server(folder, "--http=127.0.0.1:0") as server, samesay_server.open(folder) as embedded:
        clients = server.client, http_client(server), embedded
        for name, feature in all_features(server.client, inputs).items():
            if is_wanted(name):
                feature(server.client, next(numbers))  # warms up
                cells = [timed(server, partial(feature, own), numbers) for own in clients]
                walls, cpus = zip(*cells, strict=True)
                rows.append((name, *(f"{cell:,.1f}" for cell in (*walls, *cpus))))
        header = "gRPC", "HTTP", "embedded"
        print_table(("ms", *header, *(f"CPU, {name}" for name in header)), rows)
        for name, words in commands(inputs, scratch, data).items():
            if is_wanted(f"command {name}"):
                run = partial(run_command, *words, "--server", server.address)
                command_rows.append((name, *timed(server, lambda _, run=run: run(), numbers)))
    alone = "match", inputs.query("zh", 0), "--collection=small", "--data", folder
    for name, words in {"--help": ["--help"], "match, with no server": alone}.items():
        if is_wanted(f"command {name}"):
            times = milliseconds(lambda own: run_command(*own), [words] * 3)
            command_rows.append((name, statistics.median(times), 0))
    shown = [(name, f"{ms:,.0f}", f"{cpu:,.0f}" if cpu else "") for name, ms, cpu in command_rows]
    print_table(("command", "ms", "the server's CPU"), shown)


def time_duplicates(data, scratch, count):
    texts = lines_of(data / "scale/zh.txt.gz") + lines_of(data / "scale/en.txt.gz")
    entries = [
        samesay.Entry(str(n), own) for n, own in enumerate(random.Random(0).sample(texts, count))
    ]
    with Server(scratch / "data", timeout=3_600) as server:
        upload(faq := server.client.create_collection("c"), entries)
        with cpu_used(server) as seconds:
            start, groups = time.perf_counter(), faq.duplicates()
        cells = count, len(groups), time.perf_counter() - start, sum(seconds)
    print_table(("entries", "groups", "seconds", "of CPU"), [[f"{cell:,.0f}" for cell in cells]])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", metavar="WORDS", help="in a row's name")
    parser.add_argument("--duplicates", type=int, metavar="ENTRIES", help="time only that, once")
    arguments = parser.parse_args()

    def is_wanted(name):
        return any(words in name for words in arguments.only or [""])

    with tempfile.TemporaryDirectory() as scratch:
        if arguments.duplicates:
            time_duplicates(arguments.data, Path(scratch), arguments.duplicates)
        else:
            time_interfaces(arguments.data, Path(scratch), is_wanted)


if __name__ == "__main__":
    main()
