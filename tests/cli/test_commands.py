import json
import subprocess

import pytest

from samesay_workers.bundle import Bundle
from support.checkpoints import make_checkpoint
from support.servers import ROOT, SAMPLE, run_command


def test_import_twice_then_match_with_no_server_running(tmp_path):
    for _ in range(2):
        done = run_command(
            "import", SAMPLE, "--collection", "faq", "--language", "en", cwd=tmp_path
        )
        assert "faq now has 20" in done.stdout
    done = run_command("match", "forgot pin", "--collection", "faq", cwd=tmp_path)
    assert done.stdout.startswith("forgot pin  ->  match\n")
    assert "[pin] How do I reset my PIN?" in done.stdout


def test_match_prints_one_json_line_a_text(server, faq):
    options = ["--collection", "sample", "--top-k", 2, "--where", '{"team": "loans"}', "--json"]
    done = run_command("match", "提前还款", "逾期", *options, "--server", server.address)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [[hit["id"] for hit in line["hits"]] for line in lines] == [
        ["zh-repay", "zh-late"],
        ["zh-late", "zh-repay"],
    ]


def test_users_text_is_printed_as_text(server, make_collection):
    collection = make_collection("[red]card[/red] \x1b[2J")
    done = run_command("match", "card", "--collection", collection.name, "--data", server.data)
    assert "[red]card[/red]" in done.stdout
    assert "\x1b" not in done.stdout


def test_similarity_prints_the_score(server, client):
    done = run_command("similarity", "a card", "my card", env={"SAMESAY_SERVER": server.address})
    expected = client.similarity([("a card", "my card")])
    assert [float(done.stdout)] == pytest.approx(expected, abs=1e-4)


def test_evaluate_reports_each_method_and_leaves_no_collection(server, client, tmp_path):
    (tmp_path / "entries.csv").write_text("id,text\na,red apple\nb,green pear\n")
    queries = [("an apple", ["a"]), ("a green apple pear", ["a"]), ("a car", [])]
    (tmp_path / "queries.jsonl").write_text(
        "\n".join(json.dumps({"text": text, "relevant": ids}) for text, ids in queries)
    )
    before = client.list_collections()
    report = json.loads(
        run_command("evaluate", tmp_path, "--json", "--server", server.address).stdout
    )
    bm25 = report["methods"]["bm25"]
    assert (report["language"], report["entries"]) == ("en", 2)
    assert {"auto", "bm25", "embedding", "sotm"} <= set(report["methods"])
    assert (bm25["p_at_1"], bm25["p_at_3"], bm25["mrr"]) == (0.5, 1, 0.75)
    assert client.list_collections() == before


def test_export_writes_a_bundle_or_names_the_cause(tmp_path):
    make_checkpoint(tmp_path / "source", labels=2)
    run_command("export", tmp_path / "source", "--out", tmp_path / "out", "--precision", "fp32")
    assert Bundle.open(tmp_path / "out").manifest.kind == "pair"
    done = run_command("export", tmp_path, "--out", tmp_path / "other", status=2)
    assert "no config.json" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["match", "a", "--collection", "c"], 1, "data folder data does not exist"),
        (["match", "a", "--collection", "c", "--where", "{"], 2, "--where is not JSON"),
        (["import", "absent.csv", "--collection", "c"], 1, "absent.csv"),
        (["evaluate", "."], 2, "not a task folder"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(tmp_path, arguments, status, cause):
    assert cause in run_command(*arguments, status=status, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_the_demo_prints_matches():
    printed = subprocess.check_output([ROOT / "scripts/demo"], text=True)
    assert "cant remember my pin  ->  match" in printed
    assert "football last night?  ->  none" in printed
