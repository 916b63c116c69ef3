"""Labels, the query log, and the groups of what went unanswered."""

import contextlib
import csv
import json
import sqlite3
import time
from dataclasses import asdict
from datetime import UTC, datetime

import pytest

import samesay
from samesay import Feedback, limits
from samesay_files.entries import read_entries
from samesay_search.records import CollectionSettings, ModelRef
from samesay_server.collections.store.database import Database
from samesay_server.collections.store.log import LogStore
from samesay_server.collections.store.store import Store
from support.servers import SAMPLE, Server, run_command, wait_until

ENTRIES = [entry for entry in read_entries(SAMPLE) if entry.text.isascii()]
SWALLOWED = "the cash machine swallowed my zorblatt plastic"


@pytest.fixture
def bank(make_collection):
    return make_collection(*ENTRIES, language="en")


def outcome(faq, text, **options):
    result = faq.match(text, **options)
    return result.decision, result.hits[0].id if result.decision == "match" else None


def labels(faq):
    return [(own.text, own.verdict, own.entry_id) for own in faq.list_feedback()]


def test_a_right_label_holds_for_its_text_helps_similar_ones_and_can_be_undone(bank):
    similar = "my zorblatt plastic was swallowed by the cash machine"

    def scores():
        return {(t, hit.id): hit.score for t in (SWALLOWED, similar) for hit in bank.match(t).hits}

    before = scores()
    assert "match" not in (outcome(bank, SWALLOWED)[0], outcome(bank, similar)[0])
    ids = bank.feedback(SWALLOWED, right="lost-card")
    for method in ("auto", "bm25", "embedding"):
        assert outcome(bank, SWALLOWED.upper() + "?", method=method) == ("match", "lost-card")
    assert outcome(bank, similar) == ("match", "lost-card")
    assert outcome(bank, SWALLOWED, where={"team": "payments"})[0] != "match"
    assert (bank.entries(), bank.info().feedback_count) == (sorted(ENTRIES, key=lambda e: e.id), 1)
    assert bank.undo_feedback(ids) == 1
    assert scores() == pytest.approx(before)


def test_wrong_and_none_hold_for_their_texts_and_for_closer_ones(bank):
    text, similar = "how can i close my account", "how can i close my account please"
    assert outcome(bank, text) == outcome(bank, similar) == ("match", "close")
    ids = bank.feedback(text, wrong="close")
    assert "close" not in [hit.id for hit in bank.match(text, top_k=20).hits]
    assert outcome(bank, similar)[0] == "unsure"
    assert outcome(bank, "How do I close my account?") == ("match", "close")
    bank.undo_feedback(ids)
    bank.feedback(text, right=None)
    assert outcome(bank, text)[0] == outcome(bank, text, method="bm25")[0] == "none"
    assert outcome(bank, similar)[0] == "none"
    assert outcome(bank, "How do I reset my PIN") == ("match", "pin")


def test_a_later_label_replaces_only_those_that_it_contradicts(bank):
    bank.feedback("shut it", right="close", wrong="pin")
    bank.feedback("shut it", wrong="cancel")
    bank.feedback("Shut it!", right="pin")
    assert labels(bank) == [("shut it", "wrong", "cancel"), ("Shut it!", "right", "pin")]
    bank.feedback("shut it", right=None)
    assert [verdict for _, verdict, _ in labels(bank)] == ["wrong", "none"]
    bank.upsert([{"id": "new", "text": "Shut it."}])
    assert outcome(bank, "shut it") == ("match", "new")
    bank.feedback("shut it", right=None)
    bank.upsert([{"id": "new", "text": "Shut it.", "answer": "Done."}])
    assert outcome(bank, "shut it")[0] == "none"


def test_bad_feedback_names_its_cause_and_stores_nothing(bank):
    for given, cause in (({}, "give right=ID"), ({"right": "pin", "wrong": "pin"}, "both")):
        with pytest.raises(samesay.InvalidArgumentError, match=cause):
            bank.feedback("hello", **given)
    with pytest.raises(samesay.InvalidArgumentError, match=r"feedback\[1\] names 'gone'"):
        bank.add_feedback([Feedback("a", "right", "pin"), Feedback("b", "wrong", "gone")])
    with pytest.raises(samesay.ResourceExhaustedError, match="undo some first"):
        bank.add_feedback(Feedback(f"{n} {'x' * 8_000}", "none") for n in range(600))
    with pytest.raises(samesay.InvalidArgumentError, match="in the past"):
        bank.add_feedback([Feedback("a", "none", create_time=datetime(9999, 1, 1, tzinfo=UTC))])
    assert labels(bank) == []


@pytest.mark.parametrize(
    ("stored", "label", "twins"),
    [
        ("Can I return it within 30 days?", "Can I return it within 60 days?", ["60 days, please"]),
        ("How do I turn on alerts?", "How do I turn off alerts?", ["turn off the alerts"]),
        ("How do I reset my PIN?", "How do I reset my router?", ["How can I reset my router?"]),
        (
            "What is the fee on 100 euros?",
            "what do you charge on 100 euros",
            ["charge on 900 euros"],
        ),
    ],
)
def test_one_label_frees_no_detail(make_collection, stored, label, twins):
    faq = make_collection(stored, *ENTRIES[1:], language="en")
    faq.feedback(label, right="0")
    assert outcome(faq, label) == ("match", "0")
    for twin in (*twins, f"Hi, {label}".replace("100", "900")):
        assert outcome(faq, twin) != ("match", "0")


def test_no_reply_to_a_query_holds_a_labels_words(bank, method):
    bank.feedback("zorblatt 411198 wants my card frozen", right="lost-card")
    bank.feedback("quuxington wants a new pin", wrong="pin")
    bank.feedback("flibbertigibbet says hello", right=None)
    queries = ["wants my card frozen", "zorblat wants my card frozen", "5222 wants my card frozen"]
    queries += ["nobody wants my card frozen", "quuxingtom wants a new pin", "says hello"]
    hits = [hit for result in bank.match_many(queries, 20, method) for hit in result.hits]
    replies = json.dumps([asdict(hit) | {"score": 0, "raw_score": 0} for hit in hits])
    replies += json.dumps([own.texts for own in bank.duplicates(0.5)]) + bank.get_tuning()
    assert "lost-card" in replies
    assert not [own for own in ("zorblatt", "411198", "quuxington", "flibber") if own in replies]


def test_feedback_outlives_edits_and_switches_and_goes_with_its_entry(bank):
    bank.feedback(SWALLOWED, right="lost-card", wrong="delivery")
    bank.feedback("when does my new card arrive", right=None)
    kept = labels(bank)
    for change in (
        lambda: bank.upsert(ENTRIES),
        lambda: bank.update(synonyms=[["card", "plastic"]]),
        lambda: bank.update(encoder="embedding-multilingual"),
    ):
        change()
        assert labels(bank) == kept
        assert outcome(bank, SWALLOWED) == ("match", "lost-card")
        assert outcome(bank, f"so {SWALLOWED}") == ("match", "lost-card")
        assert outcome(bank, "so when does my new card arrive")[0] == "none"
    bank.merge("abroad", ["lost-card"])
    assert outcome(bank, SWALLOWED) == ("match", "abroad")
    bank.delete(where={"team": "cards"})
    bank.upsert(ENTRIES)
    assert labels(bank) == kept[2:]
    assert outcome(bank, SWALLOWED)[0] != "match"


def test_labels_follow_their_questions_when_rows_are_numbered_again(make_collection):
    texts = [entry.text for entry in ENTRIES[:3]]
    faq = make_collection(*texts, language="en")
    faq.add_feedback(Feedback(f"label {name}", "right", str(n)) for n, name in enumerate("xyz"))
    faq.upsert({"id": str(n), "text": text} for n, text in enumerate(["A new row", *texts]))
    assert [faq.match(f"label {name}").hits[0].text for name in "xyz"] == texts
    faq.upsert([{"id": "1", "text": texts[1]}, {"id": "2", "text": texts[2]}])
    faq.upsert([{"id": "1", "text": "Other words for that question"}])
    assert labels(faq) == [("label z", "right", "3"), ("label y", "right", "1")]


def test_an_index_file_keeps_labels_over_a_restart_and_drops_those_that_are_undone(tmp_path, quick):
    data, texts = tmp_path / "data", ["first label", "second label", "question 7", "question 8"]

    def outcomes(faq):
        return [outcome(faq, text) for text in texts]

    with Server(data, *quick) as server:
        faq = server.client.create_collection("c")
        faq.upsert({"id": str(n), "text": f"question {n}"} for n in range(1_000))
        faq.feedback(texts[0], right="1")
        faq.feedback(texts[1], right="2")
        faq.feedback(texts[2], right=None)
        faq.feedback(texts[3], wrong="8")
        undone = faq.feedback("zorblatt", right="3") + faq.feedback("quuxington", right=None)
        faq.upsert({"id": f"more {n}", "text": f"another {n}"} for n in range(500))
        faq.undo_feedback(undone)
        before = outcomes(faq)
    assert before[:3] == [("match", "1"), ("match", "2"), ("none", None)] and before[3][1] != "8"
    stored = b"".join(file.read_bytes() for file in (data / "index").iterdir())
    assert b"first label" in stored and b"zorblatt" not in stored and b"quuxington" not in stored
    with Server(data, *quick) as server:
        assert outcomes(server.client.collection("c")) == before


def test_tuning_learns_from_feedback_with_no_file(make_collection):
    faq = make_collection(*(entry.text for entry in ENTRIES), language="en")
    assert faq.tune().examples == 0
    faq.add_feedback(
        Feedback(f"{opening} {entry.text}", "right", str(number))
        for number, entry in enumerate(ENTRIES)
        for opening in ("Hello there,", "Quick question:", "Please tell me,")
    )
    report = faq.tune()
    assert report.examples == 3 * len(ENTRIES) and report.after.p_at_1 > 0.9


def test_unanswered_groups_by_meaning_and_drops_what_is_settled(bank):
    bank.match("asked while the log was off")
    bank.update(log_queries=True)
    crypto = ["can I buy bitcoin here", "can I buy bitcoin with you", "can I buy bitcoin here"]
    bank.match_many([*crypto, "who won the football", "who won the football", SWALLOWED])
    bank.match_many(["How do I reset my PIN?", "I forgot my PIN", "How do I close my account?"])
    bank.match("a test", skip_log=True)
    bank.match("a timing", skip_cache=True)
    groups = bank.unanswered()
    assert [(own.count, own.examples) for own in groups] == [
        (3, crypto[:2]),
        (2, ["who won the football"]),
        (1, [SWALLOWED]),
    ]
    assert groups[2].hits == bank.match(SWALLOWED, 3, skip_log=True).hits
    usage = bank.usage()
    assert [(own.id, own.count) for own in usage.entries] == [("pin", 2), ("close", 1)]
    assert sum(own.match for own in usage.days) == 3
    assert sum(own.match + own.unsure + own.none for own in usage.days) == 9
    assert usage.days[-1].day <= datetime.now(UTC).date()

    ids = bank.feedback(groups[0].text, right=None)
    bank.feedback(SWALLOWED, wrong="pin")
    bank.upsert([{"id": "sport", "text": "Who won the football?"}])
    assert [own.text for own in bank.unanswered()] == [SWALLOWED]
    bank.undo_feedback(ids)
    assert [own.count for own in bank.unanswered(limit=1)] == [3]
    bank.match("not written yet")
    bank.clear_log()
    assert (bank.unanswered(), bank.usage().days) == ([], [])


def test_opposites_are_not_one_group(bank):
    bank.update(log_queries=True)
    bank.match_many(["how do I turn on alerts", "how do I turn off alerts"])
    assert [own.count for own in bank.unanswered()] == [1, 1]


def test_the_commands_close_the_loop_and_a_dump_keeps_it(bank, client, server, tmp_path, name):
    def run(*arguments, collection=bank.name, **options):
        given = f"--collection={collection}", f"--server={server.address}"
        return run_command(*arguments, *given, cwd=tmp_path, **options).stdout

    bank.update(log_queries=True)
    bank.match_many([SWALLOWED] * 3 + ["=1+1"] * 2 + ["who won the football"])
    run("unanswered", "--out=review.csv")
    with (tmp_path / "review.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == [SWALLOWED, "'=1+1", "who won the football"]
    rows[0]["right"], rows[1]["none"] = "lost-card", "x"
    with (tmp_path / "review.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    run("feedback", "--file=review.csv")
    assert labels(bank) == [(SWALLOWED, "right", "lost-card"), ("=1+1", "none", "")]
    assert json.loads(run("usage", "--json"))["days"][-1]["match"] == 0
    run("dump", "--out=faq.jsonl")
    run("import", "faq.jsonl", collection=name)
    assert client.collection(name).list_feedback() == bank.list_feedback()
    assert outcome(client.collection(name), SWALLOWED) == ("match", "lost-card")


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_the_log_keeps_to_its_time_and_size(tmp_path, request, monkeypatch, kind):
    url = f"sqlite:///{tmp_path}/db"
    url = url if kind == "sqlite" else request.getfixturevalue("postgres").new_database()
    with contextlib.closing(Database(url)) as database:
        log, store, now = LogStore(database), Store(database), time.time()
        with monkeypatch.context() as patched:
            patched.setattr(time, "time", lambda: 0)
            for name in ("on", "off"):
                ref = ModelRef(name="m", fingerprint="f")
                settings = CollectionSettings(language="en", encoder=ref, log_queries=name == "on")
                store.create(name, settings)

        def append(when, text, count=1):
            log.append(dict.fromkeys(("on", "off"), [(when, (text, "none", "", {}))] * count))

        def stored():
            with database.reading() as db:
                rows = db.exec_driver_sql("SELECT queries FROM query_log ORDER BY key").scalars()
                return [query[0] for row in rows for query in json.loads(row)]

        append(now - 31 * 86_400, "old")
        append(now, "first")
        assert (len(log.read("on")), stored()) == (1, ["old", "first"])
        log.expire()
        append(now, "many", limits.LOG_QUERIES)
        assert stored()[:2] == ["first", "many"]
        log.trim("on")
        assert stored() == ["many"] * limits.LOG_QUERIES
        monkeypatch.setattr(limits, "LOG_BYTES", 10_000)
        log.trim("on")
        assert 0 < len(stored()) < 1_000
        store.drop("on")
        assert stored() == []


def test_replicas_share_the_log_and_a_kill_loses_no_label(tmp_path, quick, postgres):
    read, write = "reader-0123456789", "writer-0123456789"
    (tmp_path / "keys").write_text(f"read {read}\nwrite {write}\n")
    options = *quick, f"--database={postgres.new_database()}", f"--keys={tmp_path}/keys"
    with (
        Server(tmp_path / "a", *options, key=write) as a,
        Server(tmp_path / "b", *options, key=write) as b,
        samesay.Client(b.address, key=read) as reader,
    ):
        first, second = a.client.create_collection("c", log_queries=True), b.client.collection("c")
        first.upsert(ENTRIES)
        first.match("!!!")
        second.match("!!!")
        for faq in (first, second):
            wait_until(lambda faq=faq: [own.count for own in faq.unanswered()] == [2], 30)
        first.feedback(SWALLOWED, right="pin")
        first.feedback("I forgot my PIN", right=None)
        a.process.kill()
        assert len(labels(second)) == 2
        wait_until(lambda: outcome(second, "I forgot my PIN")[0] == "none", 30)
        assert second.match(SWALLOWED).hits[0].score == 1
        theirs = reader.collection("c")
        for call in (theirs.unanswered, theirs.usage, theirs.list_feedback, theirs.clear_log):
            with pytest.raises(samesay.PermissionDeniedError):
                call()


def test_with_the_log_off_no_query_is_stored(bank, server):
    bank.match("xylophonic marmalade")
    assert bank.usage().days == []
    with contextlib.closing(sqlite3.connect(server.data / "samesay.db")) as db:
        query = "SELECT count(*) FROM query_log WHERE queries LIKE '%xylophonic%'"
        assert db.execute(query).fetchone() == (0,)
