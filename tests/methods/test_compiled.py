import os
import subprocess
import sys

import pytest

MODULES = {
    "constants": "SCALE = 10\nUNUSED = 1",
    "inner": "@compiled()\ndef inner(x):\n    return x + 1",
    "middle": (
        "import inner\nfrom constants import SCALE\n"
        "@compiled()\ndef middle(x):\n    return inner.inner(x) * SCALE"
    ),
    "outer": "from middle import middle\n@compiled(int)\ndef outer(x):\n    return middle(x)",
}
REPORT = "from outer import outer; print(outer(1), 'cached' if outer.stats.cache_hits else 'new')"


@pytest.fixture
def run(tmp_path):
    for name, source in MODULES.items():
        header = "from samesay_methods.compiled import compiled\n" * ("@" in source)
        (tmp_path / f"{name}.py").write_text(f"{header}{source}\n")

    def run(**variables):
        command = [sys.executable, "-B", "-c", REPORT]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | variables, text=True)

    return run


def test_the_cache_serves_until_a_callee_or_a_constant_in_another_file_changes(tmp_path, run):
    def edit(name, old, new):
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))

    assert run() == "20 new\n"
    edit("constants.py", "UNUSED = 1", "UNUSED = 2")
    assert run() == "20 cached\n"
    edit("inner.py", "x + 1", "x + 2")
    assert run() == "30 new\n"
    edit("constants.py", "10", "11")
    assert run() == "33 new\n"


def test_code_runs_when_there_is_nowhere_to_cache_it(tmp_path, run):
    (tmp_path / "__pycache__").touch()
    nowhere = str(tmp_path / "__pycache__/home")
    assert run(HOME=nowhere, XDG_CACHE_HOME=nowhere, NUMBA_CACHE_DIR="") == "20 new\n"
