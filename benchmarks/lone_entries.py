"""How often a question gets `match` when there is only one entry to choose from.

python benchmarks/lone_entries.py TASK_FOLDER...
"""

import argparse
import random
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import samesay_server
from samesay_cli.output import percent, print_table
from samesay_cli.tasks import Task

METHODS = ("auto", "embedding", "bm25", "sotm", "ssf")
SCENES = ("alone", "filtered", "copies")
ENTRIES, REWORDINGS, OTHERS = 30, 3, 6


def cases(task):
    """Some entries, each with a few of its own queries and a few that are not its own."""
    draw, own = random.Random(0), defaultdict(list)
    for query in task.queries:
        for entry_id in query.relevant:
            own[entry_id].append(query.text)
    asked = [entry for entry in task.entries if entry.id in own]
    for entry in draw.sample(asked, min(len(asked), ENTRIES)):
        others = [query.text for query in task.queries if entry.id not in query.relevant]
        yield entry, own[entry.id][:REWORDINGS], draw.sample(others, OTHERS)


def searches(client, task):
    """Each case in each scene: the scene, a collection, a filter and the two lists of queries."""
    drawn = list(cases(task))
    tagged = [replace(entry, metadata={"only": entry.id}) for entry, _, _ in drawn]
    with replace(task, entries=tagged).loaded(client, task.language) as collection:
        for entry, *queries in drawn:
            yield "filtered", collection, {"only": entry.id}, *queries
    for entry, *queries in drawn:
        with replace(task, entries=[entry]).loaded(client, task.language) as collection:
            yield "alone", collection, {}, *queries
            collection.upsert([replace(entry, id="a copy")])
            yield "copies", collection, {}, *queries


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, nargs="+")
    matched = defaultdict(list)
    with tempfile.TemporaryDirectory() as data, samesay_server.open(data) as client:
        for task in map(Task.read, parser.parse_args().tasks):
            for scene, collection, where, rewordings, others in searches(client, task):
                for method in METHODS:
                    results = collection.match_many(rewordings + others, method=method, where=where)
                    for number, result in enumerate(results):
                        kind = "rewordings" if number < len(rewordings) else "others"
                        matched[method, scene, kind].append(result.decision == "match")
    columns = [(scene, kind) for scene in SCENES for kind in ("others", "rewordings")]
    print_table(
        ("method", *map(": ".join, columns)),
        [(m, *(percent(fmean(matched[m, *column])) for column in columns)) for m in METHODS],
    )
    print(*(f"{len(matched['auto', 'alone', kind]):,} {kind}" for _, kind in columns[:2]), sep=", ")


if __name__ == "__main__":
    main()
