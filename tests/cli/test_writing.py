"""The files that commands write, and reading them back."""

import json
import os
import resource
import subprocess

import pytest

from support.servers import COMMAND, run_command


@pytest.fixture
def faq(make_collection, tmp_path):
    (tmp_path / "queries.csv").write_text("text,relevant\nred apple,1\ngreen pear,1\n")
    return make_collection("red apple", "green pear", encoder="tiny-encoder").name


@pytest.mark.parametrize("results", ["r.csv", "r.xlsx", "r.jsonl"])
def test_results_are_evaluated_by_their_queries_and_labels(server, faq, run, tmp_path, results):
    run("match", "--collection", faq, "--file", "queries.csv", "--out", results)
    target = "--collection", faq, "--server", server.address, "--json"
    done = run_command("evaluate", *target, "--queries", tmp_path / results)
    assert json.loads(done.stdout)["methods"]["auto"]["p_at_1"] == 0.5
    assert "text      <- query " in done.stderr
    assert "relevant  <- query relevant " in done.stderr


def test_results_with_no_labels_are_refused_as_labelled_queries(faq, run):
    run("match", "red apple", "--collection", faq, "--out", "r.csv")
    target = "--collection", faq, "--queries", "r.csv"
    for command in ("evaluate", "tune"):
        assert "was written by match" in run(command, *target, status=2)
    assert run("evaluate", *target, "--column", "relevant=id")[0]["queries"] == 1


def test_no_command_overwrites_its_input(faq, run, tmp_path):
    (tmp_path / "entries.csv").write_text("id,text\n1,green pear\n")
    (tmp_path / "soft.csv").symlink_to("queries.csv")
    (tmp_path / "hard.csv").hardlink_to(tmp_path / "queries.csv")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for command in (
        f"evaluate --collection {faq} --queries queries.csv --html queries.csv",
        f"evaluate --collection {faq} --queries queries.csv --html hard.csv",
        f"match --collection {faq} --file queries.csv --out soft.csv",
        "evaluate . --html entries.csv",
        "evaluate . --html soft.csv",
    ):
        assert "being read" in run(*command.split(), status=2)
    assert ".xlsx or .csv" in run("dump", "--collection", faq, "--out", "entries.ods", status=2)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_no_command_overwrites_a_data_folders_own_files(server, faq, run, tmp_path):
    (tmp_path / "link.csv").symlink_to(server.data / "samesay.db")
    for name in ("samesay.db", "samesay.db-wal", "run/server.lock"):
        assert "data folder" in run(
            "dump", "--collection", faq, "--out", server.data / name, status=2
        )
    assert "database" in run("duplicates", "--collection", faq, "--out", "link.csv", status=2)


@pytest.mark.parametrize(
    "command",
    [
        "dump --out out.jsonl",
        "match apple --out out.xlsx",
        "duplicates --out out.csv",
        "evaluate --queries queries.csv --html out.html",
    ],
)
def test_a_file_that_is_written_again_keeps_its_mode_and_its_link(faq, run, tmp_path, command):
    (target := tmp_path / "private").touch(0o600)
    (link := tmp_path / command.split()[-1]).symlink_to(target)
    run(*command.split(), "--collection", faq)
    assert link.is_symlink()
    assert (target.stat().st_mode & 0o777, target.stat().st_size > 0) == (0o600, True)


def test_a_pipe_is_written_to_and_not_replaced(faq, run, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reading:
        run("dump", "--collection", faq, "--out", pipe)
        assert len(reading.readlines()) == 3


@pytest.mark.parametrize("name", ["r.xlsx", "r.csv"])
def test_a_write_that_fails_gives_an_error_and_keeps_the_old_file(server, faq, tmp_path, name):
    (out := tmp_path / name).write_text("old")
    done = subprocess.run(
        [*COMMAND, "match", "apple", "--collection", faq, "--out", out, "--server", server.address],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)),  # as a full disk
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert done.stderr == f"error: {out} could not be written: File too large\n"
    assert (out.read_text(), len(list(tmp_path.iterdir()))) == ("old", 2)
