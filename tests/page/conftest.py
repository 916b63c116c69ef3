import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)  # a call may be the first to load a model


def is_fault(line):
    return line.type == "error" and "Failed to load resource" not in line.text


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session, since Playwright holds the thread's event loop."""
    if not (program := shutil.which("chromium")):
        pytest.skip("there is no chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, env=dict(os.environ))


@pytest.fixture
def visit(browser, server):
    """Opens a screen. The test fails if the page throws, or asks another address for anything."""
    contexts, faults = [], []

    def open_page(name, screen, at=server, **options):
        url = at.logged(r"JSON are at (\S+)")
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: is_fault(line) and faults.append(line.text))
        page.on("request", lambda sent: url in sent.url or faults.append(sent.url))
        page.goto(f"{url}/#faq={name}&screen={screen}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
