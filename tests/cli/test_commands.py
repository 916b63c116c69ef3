import json
import subprocess

import pytest

from samesay_models.bundle import Bundle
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


def test_similarity_finds_a_documents_closest_sentence(server, tmp_path):
    (tmp_path / "d.txt").write_text("It rained. He fixed the bike.")
    options = ["--method", "ssf", "--explain", "--top-k", 1, "--server", server.address]
    printed = run_command(
        "similarity", "bicycle", "--document", tmp_path / "d.txt", *options
    ).stdout
    assert "[11:29] He fixed the bike.\n" in printed
    assert "bicycle ~ bike" in printed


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


def test_evaluate_explains_a_users_own_errors_and_keeps_their_text_as_text(
    server, make_collection, tmp_path
):
    hostile = "<script>alert(1)</script> red {{ apple }}"
    collection = make_collection({"id": "<b>", "text": hostile}, "Is flight 212 late?")
    (tmp_path / "q.csv").write_text(
        f'query,relevant\n"{hostile}",1\nIs flight 9 late?,<b>\nthe weather,\n'
    )
    options = [
        "--queries",
        tmp_path / "q.csv",
        "--html",
        tmp_path / "r.html",
        "--data",
        server.data,
    ]
    printed = run_command("evaluate", "--collection", collection.name, *options).stdout
    page = (tmp_path / "r.html").read_text()
    for text in (printed, page):
        assert "wrong match" in text
        assert "another number: 9, not 212" in text
        assert "Entries that get confused" in text
    assert "&lt;script&gt;alert(1)&lt;/script&gt; red {{ apple }}" in page
    assert "<svg" in page
    assert not any(markup in page for markup in ("<script", "<b>", "http:", "https:", "src="))


def test_configure_tune_and_duplicates(server, make_collection, tmp_path):
    collection = make_collection("Reset my frob", "Reset my widget", "Opening hours")
    target = ["--collection", collection.name, "--server", server.address]
    (tmp_path / "synonyms.txt").write_text("\ufeffwidget, frob\r\n\r\n土豆，马铃薯\r\n")
    done = run_command("configure", *target, "--synonyms", tmp_path / "synonyms.txt", "--json")
    assert json.loads(done.stdout)["synonyms"] == [["widget", "frob"], ["土豆", "马铃薯"]]
    assert json.loads(run_command("duplicates", *target, "--json").stdout)["ids"] == ["0", "1"]
    rows = [
        f"{text} on day {day},{entry}"
        for day in range(20)
        for text, entry in (("are you open", 2), ("widget reset", "0|1"))
    ]
    (tmp_path / "q.csv").write_text("\n".join(["text,relevant", *rows]))
    printed = run_command("tune", *target, "--queries", tmp_path / "q.csv").stdout
    assert [line.split()[0] for line in printed.splitlines()[1:3]] == ["before", "after"]


def test_export_writes_a_bundle_or_names_the_cause(tmp_path):
    make_checkpoint(tmp_path / "source", labels=2)
    run_command("export", tmp_path / "source", "--out", tmp_path / "out", "--precision", "fp32")
    assert Bundle.open(tmp_path / "out").manifest.kind == "pair"
    done = run_command("export", tmp_path, "--out", tmp_path / "other", status=2)
    assert "no config.json" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["match", "a", "--collection", "c"], 3, "data folder data does not exist"),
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
