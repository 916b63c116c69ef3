"""How often near twins are held back, and rewordings matched, through a real server.

python benchmarks/twins.py TWINS_FILE PAIRS_FILE OTHER_ENTRIES_FILE... [--python OTHER]

A row of the first file is a collection and a query. Every third row, from the first, was set aside
while the verifying step was built. The pairs are each asked of a collection of their other text.
"""

import argparse
import json
import random
import sys
import tempfile
from pathlib import Path
from statistics import fmean

import samesay
from samesay_cli.output import percent, print_table
from samesay_files.text import read_text
from support.servers import Server

OTHERS = 2_000


def outcomes(client, rows, others=()):
    """Whether each row went as it should."""
    collections, found = {}, []
    for language in {row["language"] for row in rows}:
        collections[language] = faq = client.create_collection(
            f"{language}{random.random()}", language
        )
        faq.upsert(samesay.Entry(f"other {n}", text) for n, text in enumerate(others))
    for row in rows:
        faq, entries = (
            collections[row["language"]],
            [samesay.Entry(**own) for own in row["entries"]],
        )
        faq.upsert(entries)
        result = faq.match(row["query"])
        faq.delete(entry.id for entry in entries)
        is_match = result.decision == "match"
        found.append(
            is_match and result.hits[0].id in row["relevant"] if row["relevant"] else not is_match
        )
    return found


def figures(name, rows, found):
    kinds = [
        [ok for row, ok in zip(rows, found, strict=True) if bool(row["relevant"]) == is_same]
        for is_same in (False, True)
    ]
    return name, *(f"{percent(fmean(own))} of {len(own)}" for own in kinds)


def rows_of_pairs(file):
    lines = (line.split("\t") for line in read_text(file).split("\n") if line)
    return [
        {
            "language": "multilingual",
            "entries": [{"id": "a", "text": a}],
            "query": b,
            "relevant": ["a"] * int(label),
        }
        for a, b, label in lines
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twins", type=Path)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("others", type=Path, nargs="+")
    parser.add_argument("--python", default=sys.executable)
    arguments = parser.parse_args()
    rows = [json.loads(line) for line in read_text(arguments.twins).split("\n") if line]
    count = OTHERS // len(arguments.others)
    others = [text for file in arguments.others for text in read_text(file).split("\n")[:count]]
    command, pairs = [arguments.python, "-P", "-m", "samesay_cli"], rows_of_pairs(arguments.pairs)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(Path(scratch, "data"), command=command) as server,
    ):
        alone, among = (outcomes(server.client, rows, own) for own in ((), others))
        table = [
            figures("all", rows, alone),
            figures("set aside", rows[::3], alone[::3]),
            figures(f"among {OTHERS:,} others", rows, among),
            figures(arguments.pairs.parent.name, pairs, outcomes(server.client, pairs)),
        ]
    print_table(("rows", "twins held back", "rewordings matched"), table)


if __name__ == "__main__":
    main()
