import json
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
