"""How long each thing in the page takes on a large collection, in Chromium.

python benchmarks/page.py [--entries N]

The entries are random words, and the encoder is a tiny random one. So the times are those of the
page, the store and the file reader, and leave out nearly all that a real encoder adds.
"""

import argparse
import os
import random
import shutil
import string
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from samesay_cli.output import print_table
from samesay_export.export import export
from support.checkpoints import make_checkpoint
from support.pages import ask, choose_file, press
from support.servers import Server

LONGEST_MS = 1_800_000


def sheet(count):
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(20_000)]
    rows = (
        f"e{number},{' '.join(chance.sample(words, 5))}?,Answer number {number}."
        for number in range(count)
    )
    return "\n".join(["id,question,answer", *rows])


def walk(page, count):
    """Uses each screen once. Returns each step's name and time."""
    rows = []

    @contextmanager
    def step(name, until=""):
        start = time.perf_counter()
        yield
        page.locator(until or "main").first.wait_for()
        expect(page.locator(".waiting")).to_have_count(0, timeout=LONGEST_MS)
        rows.append((name, f"{time.perf_counter() - start:.2f}"))

    def open_screen(name):
        page.get_by_role("link", name=name, exact=True).click()

    content = sheet(count)
    with step("preview the sheet", ".changes"):
        choose_file(page, "large.csv", content)
    with step("import it", ".notice.good"):
        press(page, "Import")
    with step("preview it again", "text=already has all of this"):
        choose_file(page, "large.csv", content)
    with step("download for Excel"), page.expect_download():
        press(page, "Download for Excel")
    with step("list entries", ".rows"):
        open_screen("Entries")
    with step("show more", ".rows > li:nth-child(51)"):
        press(page, "Show more")
    with step("search, with the pause after typing", "text=1 found"):
        page.get_by_label("Search").fill(f"number {count - 1}.")
    press(page, "Edit")
    page.get_by_label("Answer").fill("Another answer.")
    with step("save an entry", "text=Saved."):
        press(page, "Save")
    with step("delete it", "text=Deleted"):
        press(page, "Delete")
    open_screen("Ask")
    with step("ask", ".result"):
        ask(page, "a question")
    with step("open the review", ".usage"):
        open_screen("Review")
    with step("find duplicates", ".groups, .empty"):
        open_screen("Duplicates")
    expect(page.get_by_role("alert")).to_have_count(0)
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=100_000)
    count = parser.parse_args().entries
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        make_checkpoint(checkpoint := Path(scratch, "checkpoint"))
        encoder = export(str(checkpoint), Path(scratch, "encoder")).folder
        options = f"--model=embedding={encoder}", "--http=127.0.0.1:0"
        with Server(Path(scratch, "data"), *options) as server:
            server.client.create_collection("large")
            program = shutil.which("chromium")
            browser = playwright.chromium.launch(executable_path=program, env=dict(os.environ))
            page = browser.new_page()
            page.set_default_timeout(LONGEST_MS)
            page.goto(server.logged(r"JSON are at (\S+)") + "/#faq=large&screen=sheet")
            print_table((f"with {count:,} entries", "seconds"), walk(page, count))


if __name__ == "__main__":
    main()
