"""What searching answers adds to an import, to the index and to a query.

python benchmarks/answers.py FAQ_FILE

A tenth of the questions are left out of the collection, and asked. Others are asked reworded.
"""

import argparse
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from samesay_cli.output import print_table
from samesay_cli.tasks import upload
from samesay_files.entries import read_entries
from support.servers import Server

QUERIES = 200


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faq", type=Path)
    entries = read_entries(parser.parse_args().faq)
    stored, rows = [entry for n, entry in enumerate(entries) if n % 10], []
    texts = [e.text for e in entries[::10][:QUERIES]] + [f"请问{e.text}" for e in stored[:QUERIES]]
    for is_on in (False, True):
        with tempfile.TemporaryDirectory() as scratch:
            with Server(data := Path(scratch, "data")) as server:
                faq, times = (
                    server.client.create_collection("c", search_answers=is_on),
                    defaultdict(list),
                )
                began = time.perf_counter()
                upload(faq, stored)
                seconds = time.perf_counter() - began
                for text in texts:
                    began = time.perf_counter()
                    is_match = faq.match(text, skip_cache=True).decision == "match"
                    times[is_match].append(1000 * (time.perf_counter() - began))
            megabytes = sum(file.stat().st_size for file in data.glob("index/*")) / 1e6
        cells = (
            seconds,
            megabytes,
            statistics.median(times[True]),
            *statistics.quantiles(times[False], n=20)[9::9],
        )
        rows.append(("on" if is_on else "off", *(f"{cell:.1f}" for cell in cells)))
    print_table(("answers", "import s", "index MB", "a match, ms", "other, ms", "p95"), rows)


if __name__ == "__main__":
    main()
