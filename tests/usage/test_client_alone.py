"""The distribution samesay-client, in an environment that has nothing else."""

import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest

from support.servers import ROOT

CLIENT = ROOT / "clients/python"
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(*command):
    options = {"text": True, "stdout": subprocess.PIPE, "env": ENVIRONMENT, "cwd": "/"}
    return subprocess.run(command, check=True, **options).stdout


def check_that_it_calls(python, server, faq):
    (program,) = re.findall(r"```python\n(.*?)```", (CLIENT / "README.md").read_text(), re.S)
    program = program.replace("127.0.0.1:50051", server.address).replace('"faq"', repr(faq.name))
    assert run(python, "-c", program).strip() == faq.get(["pin"])[0].answer


def test_it_calls_a_server_with_only_grpcio_and_protobuf(tmp_path, server, faq):
    """Those come from this environment, so that the test needs no network."""
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path)
    (site,) = tmp_path.glob("lib/*/site-packages")
    offline = "--no-deps", "--no-build-isolation", "--no-index", "--quiet"
    run(sys.executable, "-m", "pip", "install", *offline, "--target", site, CLIENT)
    for name in ("grpcio", "protobuf", "typing_extensions"):  # grpcio needs the last
        distribution = importlib.metadata.distribution(name)
        for top in {file.parts[0] for file in distribution.files} - {"__pycache__"}:
            (site / top).symlink_to(distribution.locate_file(top))
    assert (site / "samesay/py.typed").exists()
    check_that_it_calls(tmp_path / "bin/python", server, faq)


@pytest.mark.slow
def test_it_installs_from_the_index_on_python_3_15(tmp_path, server, faq):
    if not (python := shutil.which("python3.15")):
        pytest.skip("there is no python3.15")
    run(python, "-m", "venv", tmp_path)
    run(tmp_path / "bin/pip", "install", "--quiet", CLIENT)
    names = re.findall(r"^[\w-]+", run(tmp_path / "bin/pip", "freeze"), re.M)
    assert names == ["grpcio", "protobuf", "samesay-client", "typing_extensions"]
    check_that_it_calls(tmp_path / "bin/python", server, faq)


def test_both_distributions_have_one_version_and_the_same_needs():
    client, full = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (CLIENT, ROOT)
    )
    assert client["version"] == full["version"]
    shared = [own for own in full["dependencies"] if re.match("(grpcio|protobuf)>", own)]
    assert client["dependencies"] == shared


def test_importing_it_loads_no_grpc_until_a_name_needs_that():
    program = (
        "import sys, samesay; assert 'grpc' not in sys.modules\n"
        "assert all(getattr(samesay, name).__name__ == name for name in samesay.__all__)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
