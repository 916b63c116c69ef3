"""Index files are derived from the database, and are never served if they are in doubt."""

import os
import resource
import shutil

import pytest

from support.servers import Server, wait_until, workers_of

ENTRIES = [
    {"id": str(n), "text": f"how do i pay bill {n}", "answer": f"by post {n} " * 30}
    for n in range(700)
]
QUERIES = ["pay bill 17", "how do i pya bill 3", "a newer entry"]


def answers(server):
    results = server.client.collection("c").match_many(QUERIES, skip_cache=True)
    return [(result.decision, result.hits) for result in results]


def files(server):
    return sorted((server.data / "index").iterdir())


def kill_workers(server):
    for worker in workers_of(server.process.pid):
        worker.kill()


def flip_a_byte(file):
    with file.open("r+b") as content:
        content.seek(file.stat().st_size // 3)
        byte = content.read(1)[0]
        content.seek(-1, os.SEEK_CUR)
        content.write(bytes([byte ^ 1]))


SPOILERS = {
    "missing": lambda file: file.unlink(),
    "damaged": flip_a_byte,
    "half-written": lambda file: os.truncate(file, file.stat().st_size // 2),
    "empty": lambda file: os.truncate(file, 0),
}


@pytest.fixture(scope="module")
def stored(tmp_path_factory, quick):
    """A data folder with a snapshot, and what it answers."""
    with Server(tmp_path_factory.mktemp("snapshots") / "data", *quick) as server:
        server.client.create_collection("c").upsert(ENTRIES)
        expected = answers(server)
    assert len(files(server)) == 1
    return server.data, expected


@pytest.fixture
def start(stored, tmp_path, quick):
    """On a copy of that folder."""
    shutil.copytree(stored[0], tmp_path / "data")
    return lambda: Server(tmp_path / "data", *quick)


def test_a_restart_maps_its_file_and_adds_the_writes_that_came_later(start, stored):
    with start() as server:
        assert [own.name for own in files(server)] == os.listdir(stored[0] / "index")  # noqa: PTH208
        assert answers(server) == stored[1]
        faq, before = server.client.collection("c"), files(server)
        faq.upsert([{"id": "new", "text": "a newer entry"}])
        faq.delete(["17"])
        expected = answers(server)
        server.process.kill()
    with start() as server:
        assert answers(server) == expected != stored[1] and files(server) == before


def test_a_file_that_is_spoiled_while_serving_is_built_again(start, stored):
    with start() as server:
        for spoil in SPOILERS.values():
            assert answers(server) == stored[1]
            spoil(*files(server))
            assert answers(server) == stored[1]
            kill_workers(server)
            assert answers(server) == stored[1] and len(files(server)) == 1


def test_files_that_are_spoiled_or_of_another_history_are_not_served_after_a_start(
    start, stored, tmp_path, quick
):
    with Server(tmp_path / "other", *quick) as other:  # the same name, at the same revision
        other.client.create_collection("c").upsert({**e, "answer": "no " * 99} for e in ENTRIES)
    (foreign,), (own,) = files(other), (tmp_path / "data/index").iterdir()
    for name, spoil in SPOILERS.items():
        spoil(type(own)(shutil.copy(own, own.with_stem(own.stem + name))))
    shutil.copy(foreign, own)
    with start() as server:
        assert answers(server) == stored[1] and len(files(server)) == 1


def test_deleted_text_leaves_the_files_by_the_time_that_the_server_has_stopped(start):
    with start() as server:
        assert b"by post 617 " in files(server)[0].read_bytes()
        server.client.collection("c").delete(["617"])
    (file,) = files(server)
    assert b"bill 617" not in file.read_bytes() and b"post 617" not in file.read_bytes()
    with start() as server:
        server.client.delete_collection("c")
        assert not files(server)


def test_queries_go_on_when_a_snapshot_cannot_be_written(start, stored):
    with start() as server:
        files(server)[0].unlink()
        for process in server.processes()[1:]:
            process.rlimit(resource.RLIMIT_FSIZE, (1_000, resource.RLIM_INFINITY))
        kill_workers(server)
        assert answers(server) == stored[1] and not files(server)


def test_a_new_worker_needs_no_database(tmp_path, quick, postgres):
    with Server(tmp_path / "data", *quick, "--database", postgres.new_database()) as server:
        faq = server.client.create_collection("c")
        faq.upsert(ENTRIES)
        wait_until(lambda: files(server))
        faq.upsert([{"id": "new", "text": "a newer entry"}])
        expected = answers(server)
        postgres.crash()
        try:
            kill_workers(server)
            assert answers(server) == expected
        finally:
            postgres.start()


@pytest.mark.slow
def test_many_small_writes_are_merged_and_read_the_same(start):
    with start() as server:
        faq = server.client.collection("c")
        for number in range(300):
            faq.upsert([{"id": str(number % 20), "text": f"a newer entry {number}"}])
            assert faq.match(f"a newer entry {number}").hits[0].id == str(number % 20)
        expected = answers(server)
    shutil.rmtree(server.data / "index")
    with start() as server:
        assert answers(server) == expected
