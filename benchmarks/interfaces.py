"""Times each feature through gRPC, embedded use and the command, on small and large inputs.

python benchmarks/interfaces.py FAQ_FILE ARTICLES_FILE
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import samesay_server
from samesay_cli.output import print_table
from samesay_files.entries import read_entries
from samesay_files.text import read_text
from support.servers import COMMAND, Server
from timing import milliseconds


def median_ms(action, count):
    action(-1)  # warms up
    return f"{statistics.median(milliseconds(action, range(count))):,.1f}"


def features(client, texts, bodies):
    faq, fresh = client.collection("c"), {"skip_cache": True}
    asked = [f"{text[2:]}呢" for text in texts]
    for method in ("bm25", "embedding", "auto", "ssf", "sotm"):
        yield f"match {method}", 60, lambda n, m=method: faq.match(asked[n], method=m, **fresh)
    yield (
        "match, 1,000 characters",
        20,
        lambda n: faq.match("".join(asked[n + 1 :])[:1_000], **fresh),
    )
    yield "match_many, 500", 1, lambda n: faq.match_many(asked[:500], **fresh)
    yield "similarity", 60, lambda n: client.similarity([(asked[n], texts[n])], **fresh)
    yield "rank_sentences", 20, lambda n: client.rank_sentences(asked[n], bodies[n], **fresh)
    yield "upsert, one", 40, lambda n: faq.upsert([{"id": "new", "text": asked[n]}])
    yield "duplicates", 1, lambda n: faq.duplicates()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faq", type=Path)
    parser.add_argument("articles", type=Path)
    arguments = parser.parse_args()
    texts = [entry.text for entry in read_entries(arguments.faq)]
    bodies = [json.loads(line)["body"] for line in read_text(arguments.articles).split("\n")[:30]]

    def command(name, count, *words):
        run = [*COMMAND, *map(str, words)]
        return name, median_ms(
            lambda _: subprocess.run(run, check=True, capture_output=True), count
        )

    with tempfile.TemporaryDirectory() as scratch:
        data, match = Path(scratch, "data"), ("match", texts[0][1:], "--collection=c")
        start = time.perf_counter()
        subprocess.run(
            [*COMMAND, "import", arguments.faq, "--collection=c", "--data", data], check=True
        )
        commands = [("import, no server", f"{1000 * (time.perf_counter() - start):,.1f}")]
        commands += [
            command("--help", 5, "--help"),
            command("match, no server", 1, *match, "--data", data),
        ]
        with Server(data) as server, samesay_server.open(data) as embedded:
            commands.append(command("match --server", 5, *match, "--server", server.address))
            commands.append(
                command("dump --server", 1, "dump", "--collection=c", "--server", server.address)
            )
            both = zip(
                *(features(own, texts, bodies) for own in (server.client, embedded)), strict=True
            )
            rows = [(a[0], *(median_ms(own[2], own[1]) for own in (a, b))) for a, b in both]
    print_table(("ms", "gRPC", "embedded"), rows)
    print_table(("command", "ms"), commands)


if __name__ == "__main__":
    main()
