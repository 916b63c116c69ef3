"""How `duplicates` groups the texts of labelled pairs, when they are all put in one collection.

python benchmarks/duplicates.py PAIRS.tsv.gz...
"""

import argparse
import gzip
import tempfile
import time
from pathlib import Path
from statistics import fmean

import samesay
import samesay_server
from samesay_cli.output import percent, print_table
from samesay_cli.tasks import Task


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    rows = []
    with tempfile.TemporaryDirectory() as data, samesay_server.open(data) as client:
        for file in parser.parse_args().files:
            with gzip.open(file, "rt", encoding="utf-8") as lines:
                pairs = [line.rstrip("\n").split("\t") for line in lines]
            texts = dict.fromkeys(text for a, b, _ in pairs for text in (a, b))
            entries = [samesay.Entry(str(number), text) for number, text in enumerate(texts)]
            with Task(file.parent.name, entries, []).loaded(client) as collection:
                start = time.perf_counter()
                groups = collection.duplicates()
                seconds = time.perf_counter() - start
            group_of = {text: number for number, g in enumerate(groups) for text in g.texts}
            judged = [
                (group_of.get(a, -1) == group_of.get(b), label == "1") for a, b, label in pairs
            ]
            precision = fmean(same for grouped, same in judged if grouped)
            recall = fmean(grouped for grouped, same in judged if same)
            rows.append(
                (
                    file.parent.name,
                    f"{len(entries):,}",
                    percent(precision),
                    percent(recall),
                    f"{seconds:.1f}",
                )
            )
    print_table(("pairs", "entries", "precision", "recall", "seconds"), rows)


if __name__ == "__main__":
    main()
