import subprocess
import sys

import pytest

from samesay_methods.derived import CACHE_VARIABLE, DerivedFile


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_it_is_made_again_only_when_an_input_changes(cache, tmp_path):
    def read(text, made):
        (tmp_path / "source").write_text(text)
        return DerivedFile("table", [b"v1", tmp_path / "source"]).read_or_make(lambda: made)

    assert [read("a", b"1"), read("a", b"2"), read("b", b"3")] == [b"1", b"1", b"3"]


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-1], lambda b: b[:-1] + b"?"])
def test_a_damaged_file_is_replaced(cache, damage):
    file = DerivedFile("table", [])
    file.write(b"first")
    (path,) = cache.glob("derived/*")
    path.write_bytes(damage(path.read_bytes()))
    assert file.read_or_make(lambda: b"second") == file.read() == b"second"


def test_a_cache_that_cannot_be_written_only_costs_time(cache):
    cache.touch()
    assert DerivedFile("table", []).read_or_make(lambda: b"made") == b"made"


def test_a_child_makes_it_and_its_failure_is_raised_in_the_parent(cache):
    script = (
        "import os; from samesay_methods.derived import DerivedFile\n"
        "DerivedFile.may_fork, parent = True, os.getpid()\n"
        "print(DerivedFile('a', []).read_or_make(lambda: b'%d' % (os.getpid() != parent)))\n"
        "DerivedFile('b', []).read_or_make(lambda: 1 / 0)\n"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "b'1'\n"
    assert done.stderr.count("ZeroDivisionError") == 1
