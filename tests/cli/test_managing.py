import csv
import json

import pytest

import samesay


def test_import_says_what_changes_and_sync_deletes_only_when_asked(run, client, name, tmp_path):
    def imported(text, *flags):
        (tmp_path / "f.csv").write_text(text)
        (report,) = run("import", "f.csv", "--collection", name, *flags)
        return [report[key] for key in ("added", "changed", "deleted")], report

    first, second = "id,q,team\n1,a,x\n2,b,x\n", "id,q,team\n2,b,y\n3,c,y\n"
    counts, report = imported(first, "--dry-run")
    assert (counts, report["columns"]) == (
        [2, 0, 0],
        {"text": ["q"], "id": ["id"], "metadata": ["team"]},
    )
    assert name not in [info.name for info in client.list_collections()]
    assert [imported(first)[0] for _ in range(2)] == [[2, 0, 0], [0, 0, 0]]
    assert imported(second, "--sync", "--dry-run")[0] == [1, 1, 1]
    assert imported(second)[1]["count"] == 3
    (tmp_path / "bad.csv").write_text("id,q\n9,fine\n10,\n")
    assert "line 3" in run("import", "bad.csv", "--collection", name, "--sync", status=2)
    assert imported(second, "--sync", "--yes")[0] == [0, 0, 1]
    assert [entry.id for entry in client.collection(name).entries()] == ["2", "3"]


def test_a_dump_restores_entries_settings_and_tuning_exactly(
    run, client, make_collection, name, tmp_path
):
    odd = samesay.Entry(
        " 007", " a|b\r\n", ["x|y", "[1]"], "\u2028=1", {"k": [1, 1.5, True, None, {"": ""}]}
    )
    texts = [f"question {n} about {n * 37}" for n in range(40)]
    settings = {
        "precision": 0.95,
        "terms": ["a b"],
        "synonyms": [["x", "y"]],
        "pair_model": "tiny-pair",
    }
    entries = [samesay.Entry(f"{n:02}", text) for n, text in enumerate(texts)]
    faq = make_collection(odd, *entries, encoder="tiny-encoder", **settings)
    faq.tune([(f"{entry.text} please", [entry.id]) for entry in entries])
    run("dump", "--collection", faq.name, "--out", "all.jsonl.gz")
    run("import", "all.jsonl.gz", "--collection", name)
    copy = client.collection(name)
    assert copy.entries() == faq.entries() and copy.get_tuning() == faq.get_tuning()
    assert copy.info().tuned and {key: getattr(copy.info(), key) for key in settings} == settings
    new, old = (own.match("question about 74").hits[0] for own in (copy, faq))
    assert (new.id, new.score) == (old.id, pytest.approx(old.score))

    run("dump", "--collection", faq.name, "--out", "all.jsonl")
    lines = (tmp_path / "all.jsonl").read_text().split("\n")
    for content, cause in (
        (lines[:-2], "40 of 41"),
        (['{"samesay_dump": 999}'], "newer"),
    ):
        (tmp_path / "cut.jsonl").write_text("\n".join(content))
        assert cause in run("import", "cut.jsonl", "--collection", f"{name}-cut", status=2)
    with pytest.raises(samesay.InvalidArgumentError, match="not what GetTuning gave"):
        copy.set_tuning(faq.get_tuning().replace('"odds"', '"evens"'))


def test_results_go_to_files(run, faq, make_collection, tmp_path):
    (tmp_path / "q.csv").write_text("ticket,question\n007,forgot my pin\n8,=who won the football\n")
    target = "--collection", "sample", "--file", "q.csv"
    assert run("match", *target, "--out", "r.csv")[0]["decisions"] == {"match": 1, "none": 1}
    first, second = csv.DictReader((tmp_path / "r.csv").read_text("utf-8-sig").splitlines())
    assert (first["id"], first["query ticket"], second["query"][:2]) == ("pin", "007", "'=")
    assert "being read" in run("match", *target, "--out", "q.csv", status=2)
    twins = make_collection(*(samesay.Entry(own, "a b", answer=f"See {own}") for own in "01"), "c")
    run("duplicates", "--collection", twins.name, "--out", "d.jsonl")
    rows = map(json.loads, (tmp_path / "d.jsonl").read_text().splitlines())
    assert [(row["id"], row["answer"]) for row in rows] == [("0", "See 0"), ("1", "See 1")]


def test_collections_are_listed_described_and_deleted_only_with_consent(run, make_collection):
    name = make_collection("a", "b").name
    assert name in [info["name"] for info in run("collections", "list")]
    assert run("collections", "describe", name)[0]["entry_count"] == 2
    assert "--yes" in run("collections", "delete", name, status=2)
    assert run("collections", "delete", name, "--yes") == [{"deleted": name, "entries": 2}]
    assert "does not exist" in run("collections", "describe", name, status=3)


@pytest.mark.parametrize(
    "options",
    [
        ["--writes=0.5"],
        ["--rate=200", "--call=batch-match"],
        ["--call=score-pairs"],
        ["--call=upsert"],
    ],
    ids=" ".join,
)
def test_load_test_counts_its_calls_and_leaves_no_entry(run, make_collection, options):
    faq = make_collection("my card", "my pin", encoder="tiny-encoder")
    (summary,) = run("load-test", "--collection", faq.name, "--calls=20", *options)
    assert (summary["calls"], summary["errors"], faq.count()) == (20, {}, 2)
    assert 0 < summary["p50_ms"] <= summary["p95_ms"] <= summary["p99_ms"]
