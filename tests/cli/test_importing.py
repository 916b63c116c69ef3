"""What `import` and `configure` may replace or delete, and what they must keep."""

import json
import os
import pty
import subprocess

import pytest

from samesay import Entry
from support.servers import COMMAND, run_command


@pytest.fixture
def make(make_collection):
    return lambda *entries, **settings: make_collection(
        *entries, encoder="tiny-encoder", **settings
    )


@pytest.fixture
def load(run, tmp_path):
    def load(faq, text, *flags, status=0):
        (tmp_path / "f.csv").write_text(text)
        printed = run("import", "f.csv", "--collection", faq.name, *flags, status=status)
        return printed if status else printed[0]

    return load


def sheet(count, text="question {}"):
    return "id,text\n" + "".join(f"{n},{text.format(n)}\n" for n in range(count))


def test_sync_deletes_over_a_fifth_only_with_consent(make, load):
    faq = make(*(f"question {n}" for n in range(10)))
    assert "delete 3 of the 10 entries" in load(faq, sheet(7) + "x,new\n", "--sync", status=2)
    for body in ('{"error": "token expired"}', "<html><body>502</body></html>"):
        assert "download it again" in load(faq, body, "--sync", "--yes", status=2)
    assert [entry.id for entry in faq.entries()] == list("0123456789")
    assert load(faq, sheet(8), "--sync")["count"] == 8
    assert load(faq, sheet(1), "--sync", "--yes")["count"] == 1


def test_a_person_at_a_terminal_is_asked(server, make, tmp_path):
    faq = make("question 0", "question 1")
    (tmp_path / "f.csv").write_text(sheet(1))
    command = [*COMMAND, "import", tmp_path / "f.csv", "--sync", "--collection", faq.name]
    for reply, left in (b"n\n", 2), (b"y\n", 1):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, reply)
        done = subprocess.run(
            [*command, "--server", server.address], stdin=terminal, capture_output=True, text=True
        )
        os.close(keyboard), os.close(terminal)
        assert ("delete 1 of the 2 entries" in done.stderr, faq.count()) == (True, left)


def test_another_file_with_the_same_ids_needs_consent_but_a_rewording_does_not(make, load):
    faq = make(*(f"question {n}" for n in range(10)))
    assert "another question in 10 of" in load(faq, sheet(10, "red socks"), status=2)
    assert load(faq, sheet(10, "Question {}?"))["changed"] == 10


def test_a_dry_run_lists_the_rows_that_would_change(server, make, load, tmp_path):
    faq = make("same", "old", "gone")
    report = load(faq, "id,text,answer\n0,same,\n1,old,Yes\n9,new,\n", "--sync", "--dry-run")
    assert report["needs_yes"]
    assert report["rows"] == [
        {"change": "delete", "id": "2", "text": "gone"},
        {"change": "change", "id": "1", "text": "old", "fields": ["answer"]},
        {"change": "add", "id": "9", "text": "new"},
    ]
    target = "--collection", faq.name, "--server", server.address
    printed = run_command("import", tmp_path / "f.csv", "--sync", "--dry-run", *target).stdout
    assert "delete  [2] gone\nchange  [1] old  (answer)\nadd     [9] new\n" in printed
    assert [entry.text for entry in faq.entries()] == ["same", "old", "gone"]


def test_a_field_with_no_column_is_kept_and_a_blank_cell_clears_it(make, load):
    faq = make(Entry("a", "Old?", ["Older?"], "Yes", {"team": "x", "seen": 3}))
    load(faq, "id,text,team\na,New?,y\n", "--sync")
    assert faq.entries() == [Entry("a", "New?", ["Older?"], "Yes", {"team": "y", "seen": 3})]
    assert load(faq, "id,text,team\na,New?,y\n")["changed"] == 0
    load(faq, "id,text,variants,answer,team\na,New?,,,\n")
    assert faq.entries() == [Entry("a", "New?", [], "", {"seen": 3})]


def test_rows_of_text_and_intent_add_variants_and_only_sync_removes_any(make, load):
    faq = make(Entry("pin", "Reset my PIN?", ["new pin"], "In the app", {"team": "x"}))
    rows = "text,intent\nlost pin,pin\nforgot pin,pin\n"
    assert [load(faq, rows)["changed"] for _ in range(2)] == [1, 0]
    variants = ["new pin", "lost pin", "forgot pin"]
    assert faq.entries() == [Entry("pin", "Reset my PIN?", variants, "In the app", {"team": "x"})]
    load(faq, rows, "--sync")
    assert faq.entries() == [Entry("pin", "lost pin", ["forgot pin"], "In the app", {"team": "x"})]


def test_a_dump_replaces_settings_and_tuning_only_with_sync(server, make, run, tmp_path):
    texts = [f"question {n} about {n * 37}" for n in range(40)]
    faq = make(*texts, precision=0.95, terms=["a b"], synonyms=[["x", "y"]])
    faq.tune([(f"{text} please", [str(n)]) for n, text in enumerate(texts)])
    other = make(*texts, "more", synonyms=[["cancel", "stop"], ["pause", "stop"]])
    run("dump", "--collection", other.name, "--out", "d.jsonl")
    command = "import", tmp_path / "d.jsonl", "--collection", faq.name, "--server", server.address

    def settings(own):
        info = own.info()
        return info.precision, info.terms, info.synonyms, own.get_tuning()

    before = settings(faq)
    assert "keeps its own precision, terms, synonyms, tuning" in run_command(*command).stdout
    assert (settings(faq), faq.count()) == (before, 41)
    done = run_command(*command, "--sync")
    assert "Replaced precision, terms, synonyms, tuning" in done.stdout
    assert "'cancel, stop' and 'pause, stop' share a word" in done.stderr
    assert settings(faq) == settings(other)


def test_configure_removes_much_of_a_list_only_with_consent(make, run, tmp_path):
    faq = make("a", terms=list("bcdef"))
    command = "configure", "--collection", faq.name, "--terms", "t.txt"
    for text in ("", "another file\n"):
        (tmp_path / "t.txt").write_text(text)
        assert "remove 5 of" in run(*command, status=2)
    (tmp_path / "t.txt").write_text("b\nc\nd\ne\n")
    assert run(*command)[0]["terms"] == list("bcde")
    (tmp_path / "t.txt").write_text("")
    assert run(*command, "--yes")[0]["terms"] == []


def test_configure_says_which_synonym_groups_are_joined(server, make, tmp_path):
    (file := tmp_path / "s.txt").write_text("cancel, stop\nbill, invoice\npause, Stop\n")
    target = "--collection", make("a").name, "--server", server.address
    done = run_command("configure", *target, "--synonyms", file, "--json")
    assert len(json.loads(done.stdout)["synonyms"]) == 3
    assert "'cancel, stop' and 'pause, Stop' share a word" in done.stderr
    assert "bill" not in done.stderr


@pytest.mark.parametrize("text", ["id,text\n1,Why?\n", '{"id": 1, "text": "Why?"}\n'])
def test_import_reads_a_pipe(tmp_path, text):
    command = [*COMMAND, "import", "/dev/stdin", "--collection=c", "--dry-run", "--json"]
    printed = subprocess.check_output(command, input=text, text=True, cwd=tmp_path)
    assert json.loads(printed)["rows"] == [{"change": "add", "id": "1", "text": "Why?"}]
