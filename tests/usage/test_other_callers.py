import json
import os
import shutil
import subprocess
import sys
import urllib.request

import pytest

from samesay_server.runtime.folder import DataFolder
from support.faults import free_address
from support.servers import ROOT, SAMPLE, run_command, wait_until


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"there is no {program}")


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def test_raw_python_stubs(server, faq):
    script = ROOT / "examples/stubs.py"
    assert (
        output(sys.executable, script, server.address, "sample", "forgot pin")
        == "DECISION_MATCH pin\n"
    )


@needs("grpcurl")
def test_grpcurl_through_reflection(server, faq):
    request = json.dumps({"collection": "sample", "text": "forgot pin"})
    printed = output(
        "grpcurl", "-plaintext", "-d", request, server.address, "samesay.v1.MatchService/Match"
    )
    assert json.loads(printed)["result"]["hits"][0]["id"] == "pin"


@needs("npm")
def test_node_with_generated_stubs(server, faq, tmp_path):
    shutil.copytree(ROOT / "protos", tmp_path / "protos")
    folder = shutil.copytree(ROOT / "examples/node", tmp_path / "examples/node")
    output("npm", "install", "--no-audit", "--no-fund", cwd=folder)
    output("npm", "run", "generate", cwd=folder)
    assert (
        output("node", "match.js", server.address, "sample", "forgot pin", cwd=folder)
        == "MATCH pin\n"
    )


@pytest.mark.slow
def test_a_web_apps_workers_share_one_engine_which_ends_with_them(tmp_path):
    run_command("import", SAMPLE, "--collection=faq", "--language=en", cwd=tmp_path)
    host, port = free_address().split(":")
    command = [sys.executable, "-m", "uvicorn", "fastapi_app:app", "--workers=2", f"--port={port}"]

    def answer():
        try:
            return json.load(
                urllib.request.urlopen(f"http://{host}:{port}/answer?question=forgot+pin")
            )
        except OSError:
            assert app.poll() is None

    with subprocess.Popen([*command, "--app-dir", ROOT / "examples"], cwd=tmp_path) as app:
        try:
            assert "Reset PIN" in wait_until(answer)["answer"]
        finally:
            app.terminate()
    assert wait_until(lambda: not DataFolder(tmp_path / "data").is_held(), 30)


@needs("chromium")
def test_the_page_shows_the_decision_hits_and_reasons_as_text(server, make_collection):
    from playwright.sync_api import expect, sync_playwright

    faq = make_collection(
        {"id": "<b>", "text": "Is flight 212 late?", "answer": "<img src=x>"}, "My seat"
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), env=dict(os.environ)
        )
        page = browser.new_page()
        page.goto(server.logged(r"JSON are at (\S+)"))
        page.get_by_label("Collection").select_option(faq.name)
        for text, decision in (("is flight 212 late", "match"), ("Is flight 9 late?", "unsure")):
            page.get_by_label("Question").fill(text)
            page.keyboard.press("Enter")
            expect(page.locator("#decision")).to_have_text(decision, timeout=60_000)
        first = page.get_by_role("listitem").first
        expect(first).to_contain_text("another number: 9, not 212")
        expect(first).to_contain_text("<img src=x>")
        assert page.locator("img, b").count() == 0
        page.get_by_label("Question").fill(" ")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("text is blank")
