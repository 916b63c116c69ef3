"""How `auto`'s throughput grows with workers, on a machine with many cores.

python benchmarks/cores.py TASK_FOLDER [--workers N...] [--python OTHER]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from many_clients import ManyClients
from samesay_cli.output import print_table
from samesay_cli.tasks import Task, upload
from samesay_cli.traffic import Traffic
from support.servers import Server

CLIENTS_PER_WORKER, LOAD_PROCESSES = 8, 4


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", type=Path)
    parser.add_argument("--workers", type=int, nargs="+", default=(12, 8, 4, 2, 1))
    parser.add_argument("--python", default=sys.executable)
    arguments = parser.parse_args()
    task, rows = Task.read(arguments.task), []
    traffic = Traffic([query.text for query in task.queries], collection="c")
    command = [arguments.python, "-P", "-m", "samesay_cli"]
    with tempfile.TemporaryDirectory() as scratch, ManyClients(LOAD_PROCESSES) as load:
        for workers in arguments.workers:
            options = "--device=cpu", f"--workers={workers}"
            with Server(Path(scratch, "data"), *options, command=command) as server:
                if not rows:
                    upload(server.client.create_collection("c", task.language), task.entries)
                rate, front = load.run(server, traffic, CLIENTS_PER_WORKER * workers)
            rows.append((str(workers), f"{rate:,.0f}", f"{front:.2f}"))
    print_table(("workers", "queries a second", "front's CPU, ms a query"), rows)


if __name__ == "__main__":
    main()
