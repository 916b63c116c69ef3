import contextlib
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

import samesay
from support.servers import Server, has_ended, run_command, wait_until, workers_of


@pytest.fixture
def start(tmp_path, tiny):
    def start(*options, data="data", encoder="encoder"):
        return Server(tmp_path / data, f"--model=embedding={tiny[encoder]}", *options)

    return start


def test_an_acknowledged_write_survives_a_kill_and_no_worker_does(start):
    entry = samesay.Entry("a", "my card", ["我的卡"], "answer", {"n": [1, 2.5, {"x": None}]})
    with start() as server:
        server.client.create_collection("c").upsert([entry])
        before = server.client.collection("c").match("card")
        workers = workers_of(server.process.pid)
        server.process.kill()
    assert wait_until(lambda: all(map(has_ended, workers)), 30)
    with start() as server:
        assert server.client.collection("c").get(["a"]) == [entry]
        assert server.client.collection("c").match("card") == before
    assert server.process.returncode == 0


def test_a_restart_uses_the_stored_words_and_vectors(start):
    with start() as server:
        server.client.create_collection("c").upsert([{"id": "a", "text": "my card"}])
    with contextlib.closing(sqlite3.connect(server.data / "samesay.db")) as db, db:
        marked = json.dumps([["my card", ["marker"]]])
        db.execute(
            "UPDATE entries SET phrasings = ?, vectors = zeroblob(length(vectors))", [marked]
        )
    with start() as server:
        collection = server.client.collection("c")
        assert collection.match("marker", method="bm25").hits[0].id == "a"
        assert collection.match("card", method="embedding").hits[0].raw_score == 0


@pytest.mark.slow
def test_a_collection_is_served_only_by_the_model_that_made_its_vectors(start, tiny):
    with start() as server:
        server.client.create_collection("c").upsert([{"id": "a", "text": "my card"}])
    with start(encoder="other") as server:
        collection = server.client.collection("c")
        with pytest.raises(samesay.FailedPreconditionError, match="fingerprint"):
            collection.match("card")
        with pytest.raises(samesay.FailedPreconditionError, match="fingerprint"):
            collection.upsert([{"id": "b", "text": "pin"}])
        assert [entry.id for entry in collection.entries()] == ["a"]
    with start(f"--model=renamed={tiny['encoder']}", encoder="other") as server:
        assert server.client.collection("c").match("card").hits[0].id == "a"


def test_a_server_that_is_behind_catches_up_with_the_clients_last_write(start, tmp_path):
    shared = f"--database=sqlite:///{tmp_path}/shared.db"
    with start(shared, data="one") as one, start(shared, data="two") as two:
        ports = ",".join((one.address, two.address))
        with samesay.Client(f"ipv4:{ports}") as client:  # takes the two servers in turn
            for _ in range(2):
                collection = client.create_collection("c")
                for number in range(10):
                    revision = collection.upsert([{"id": "a", "text": f"card {number}"}])
                    for result in (collection.match("card") for _ in range(2)):
                        assert [hit.text for hit in result.hits] == [f"card {number}"]
                        assert result.revision == revision
                client.delete_collection("c")

            collection = client.create_collection("terms")
            collection.upsert([{"id": "a", "text": "my frob"}])
            collection.update(synonyms=[["widget", "frob"]])
            assert all(collection.match("widget", method="bm25").hits for _ in range(2))

        one.client.create_collection("c")
        assert wait_until(lambda: not two.client.collection("c").match("card").hits, 30)
        one.client.collection("c").upsert([{"id": "b", "text": "card"}])
        assert wait_until(lambda: two.client.collection("c").match("card").hits, 30)


def test_a_query_sees_one_revision_while_writes_go_on(make_collection):
    collection = make_collection(encoder="tiny-encoder")

    def write():
        for number in range(40):
            collection.upsert(
                {"id": str(n), "text": f"card {n}", "answer": str(number)} for n in range(20)
            )

    with ThreadPoolExecutor() as threads:
        writing, answers = threads.submit(write), {}
        while not writing.done():
            results = collection.match_many(["card 1", "a card"], top_k=50)
            seen = [hit.answer for result in results for hit in result.hits]
            assert len(seen) in (0, 40)
            assert len(set(seen)) <= 1
            assert answers.setdefault(results[0].revision, seen) == seen
        writing.result()


def test_no_call_fails_when_every_worker_is_killed(server, faq):
    before = faq.match("lost card")
    for worker in workers_of(server.process.pid):
        worker.kill()
    assert faq.match("lost card", skip_cache=True) == before
    assert faq.match("my card went missing").hits[0].id == "lost-card"


def test_a_second_server_shares_neither_folder_nor_port(server, tmp_path):
    assert "another samesay server" in run_command("serve", "--data", server.data, status=1).stderr
    done = run_command("serve", "--data", tmp_path, "--listen", server.address, status=1)
    assert "the port is in use" in done.stderr


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--listen", "0.0.0.0:0"], 2, "--insecure"),
        (["--listen", "50051"], 2, "HOST:PORT"),
        (["--redis", "localhost"], 2, "redis:"),
        (["--http", "0.0.0.0:0"], 2, "--keys"),
        (["--database", "mysql://user:secret@127.0.0.1/db"], 2, "postgresql://"),
        (["--tls-cert", __file__], 2, "together"),
        (["--tls-cert", __file__, "--tls-key", __file__], 2, "PEM"),
        (["--keys", __file__], 2, "line 1: write `read KEY`"),
        (["--workers", "0"], 2, "workers"),
        (["--model", "nameless"], 2, "NAME=SOURCE"),
        (["--model", "m=./no/such/folder"], 1, "neither a folder"),
    ],
)
def test_bad_settings_stop_the_start(tmp_path, options, status, cause):
    env = {"SAMESAY_DATA": str(tmp_path), "SAMESAY_LISTEN": "127.0.0.1:0"}
    assert cause in run_command("serve", *options, status=status, env=env).stderr
