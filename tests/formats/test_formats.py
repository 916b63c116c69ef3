import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest

import samesay
import samesay_server
from samesay_models.bundle import MANIFEST, Bundle
from samesay_models.errors import BundleError
from support.servers import run_command

HERE = Path(__file__).parent
MODELS = {"embedding": HERE / "bundle-1-bert", "relstm": HERE / "bundle-1-relstm"}
ENTRY = samesay.Entry("007", "reset my pin", ["怎么修改密码"], "Open Cards.", {"n": [1, 2.5]})


def check_collection(client):
    faq = client.collection("faq")
    info = faq.info()
    assert (faq.entries(), info.precision, info.synonyms) == ([ENTRY], 0.95, [["pin", "code"]])
    assert faq.match("reset my code", method="embedding").hits[0].raw_score > 0.999
    assert faq.match("code", method="bm25").hits[0].id == "007"
    faq.upsert([{"id": "new", "text": "a newer entry"}])


@pytest.mark.parametrize("folder", sorted(HERE.glob("data-*")), ids=lambda path: path.name)
def test_a_stored_data_folder_opens_whole(tmp_path, folder):
    with samesay_server.open(shutil.copytree(folder, tmp_path / "data"), models=MODELS) as client:
        if folder.name >= "data-0004":
            check_feedback(client.collection("faq"))
        check_collection(client)


def check_feedback(faq):
    labels = [(own.text, own.verdict, own.entry_id) for own in faq.list_feedback()]
    assert labels == [("lost it", "right", "007"), ("hello", "none", "")]
    assert (faq.match("lost it").hits[0].score, faq.info().log_queries) == (1, True)


def test_a_stored_dump_and_bundles_still_work(tmp_path):
    with samesay_server.open(tmp_path, models=MODELS) as client:  # which checks each one's probes
        run_command("import", HERE / "dump-1.jsonl", "--collection=faq", "--data", tmp_path)
        check_collection(client)
        run_command("import", HERE / "dump-2.jsonl", "--collection=second", "--data", tmp_path)
        check_feedback(client.collection("second"))
        assert 0 < client.similarity([("a", "b")], "relstm")[0] < 1


@pytest.mark.parametrize("source", ["data folder", "dump"])
def test_a_released_tuning_still_gives_its_results(tmp_path, source):
    stored = HERE / "tuned-0002"
    expected = json.loads((stored / "matches.json").read_text())
    if source == "data folder":
        shutil.copy(stored / "data/samesay.db", tmp_path)
    with samesay_server.open(tmp_path, models={"embedding": stored / "bundle"}) as client:
        if source == "dump":
            run_command("import", stored / "dump.jsonl", "--collection=tuned", "--data", tmp_path)
        collection = client.collection("tuned")

        def agreeing():
            hits = [result.hits[0] for result in collection.match_many(list(expected))]
            return sum(
                hit.id == entry_id and hit.score == pytest.approx(score, abs=0.02)
                for hit, (entry_id, score) in zip(hits, expected.values(), strict=True)
            )

        assert (collection.count(), collection.info().tuned) == (20, True)
        assert agreeing() == len(expected)
        collection.update(tuned=False)
        assert agreeing() == 0


def test_newer_formats_are_refused_untouched(tmp_path):
    file = shutil.copytree(HERE / "data-0002", tmp_path / "data") / "samesay.db"
    with contextlib.closing(sqlite3.connect(file)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    before = file.read_bytes()
    with pytest.raises(samesay.Error, match="newer samesay"):
        samesay_server.open(file.parent)
    assert file.read_bytes() == before
    manifest = shutil.copytree(MODELS["embedding"], tmp_path / "bundle") / MANIFEST
    manifest.write_text(json.dumps({"format_version": 2}))
    with pytest.raises(BundleError, match="upgrade samesay"):
        Bundle.open(manifest.parent)
