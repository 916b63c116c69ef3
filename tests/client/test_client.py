import asyncio
import socket
import subprocess
import sys

import grpc
import pytest

import samesay
from samesay import limits
from samesay.v1 import index_pb2


def test_entries_come_back_as_they_were_given(make_collection):
    metadata = {"n": 3, "x": 0.5, "ok": True, "none": None, "deep": {"list": [1, "二", []]}}
    entries = [samesay.Entry("007", " Ａ text ", ["另一个"], "line\nbreak", metadata)]
    collection = make_collection(*entries, {"id": "b", "text": "plain"})
    assert collection.get(["absent", "007"]) == entries
    assert collection.match("a text").hits[0].metadata == metadata
    assert type(collection.get(["007"])[0].metadata["n"]) is int
    assert (collection.delete(["b", "absent"]), collection.count()) == (1, 1)


def test_a_deleted_collection_is_gone_and_its_name_is_free(client, name):
    client.create_collection(name, language="en").upsert([{"id": "a", "text": "card"}])
    assert client.collection(name).info().encoder == "all-MiniLM-L6-v2"
    client.delete_collection(name)
    with pytest.raises(samesay.NotFoundError) as failure:
        client.collection(name).match("card")
    assert failure.value.code == grpc.StatusCode.NOT_FOUND
    assert name not in [info.name for info in client.list_collections()]
    assert client.create_collection(name).match("card").hits == []


def test_calls_past_the_message_limit_are_split(make_collection):
    answer = "答" * limits.ANSWER_CHARACTERS
    entries = [samesay.Entry(f"{n:03}", f"card {n}", answer=answer) for n in range(100)]
    assert 100 * len(answer.encode()) > limits.MESSAGE_BYTES
    collection = make_collection(*entries, encoder="tiny-encoder")
    assert collection.entries() == collection.get(entry.id for entry in entries) == entries


def test_calls_past_the_item_limit_are_split(client, make_collection):
    texts = [f"n{number}" for number in range(limits.BATCH_ITEMS + 1)]
    collection = make_collection(*texts, encoder="tiny-encoder")
    assert len(collection.entries()) == len(texts)
    results = collection.match_many(texts[:600], top_k=1, method="bm25")
    assert [result.hits[0].text for result in results] == texts[:600]
    ranking = client.rank("n1500", texts[:2001], model="tiny-encoder")
    assert (len(ranking), ranking[0].index, ranking[0].text) == (2001, 1500, "n1500")
    assert collection.delete(map(str, range(len(texts)))) == len(texts)


def test_a_large_batch_is_checked_whole_before_any_of_it_is_sent(make_collection):
    collection = make_collection()
    entries = [{"id": str(n), "text": "card"} for n in range(limits.BATCH_ITEMS + 5)]
    with pytest.raises(samesay.InvalidArgumentError, match=r"entries\[10005\].text is blank"):
        collection.upsert([*entries, {"id": "last", "text": " "}])
    assert collection.count() == 0


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda faq: faq.match("a\ud800"), "text has a lone surrogate"),
        (lambda faq: faq.match(None), "text must be a string"),
        (lambda faq: faq.match("a", top_k=0), "top_k is 0"),
        (lambda faq: faq.match("a", where="team"), "where must be a dict"),
        (lambda faq: faq.match_many("one text"), "texts must be a list"),
        (lambda faq: faq.delete("pin"), "ids must be a list"),
        (lambda faq: faq.upsert([{"id": 1, "text": "a"}]), "entries[0].id must be a string"),
        (lambda faq: faq.upsert([{"id": "a", "txet": "a"}]), "unknown key 'txet'"),
        (lambda faq: faq.upsert([{"id": "a", "text": "a", "variants": "b"}]), "must be a list"),
        (lambda faq: faq.upsert([{"id": "a", "text": "a", "metadata": {"n": 2**60}}]), "exactly"),
        (lambda faq: faq.upsert([{"id": "a", "text": "a", "metadata": {"s": {1}}}]), "is a set"),
    ],
)
def test_a_callers_mistake_is_named(faq, call, cause):
    with pytest.raises(samesay.InvalidArgumentError) as failure:
        call(faq)
    assert cause in str(failure.value)


def test_a_list_from_a_server_that_ignores_filters_is_not_taken_for_a_filtered_one(faq):
    steps = faq._entries(where={"team": "cards"})
    next(steps)
    with pytest.raises(samesay.FailedPreconditionError, match="too old"):
        steps.send(index_pb2.ListEntriesResponse(entries=[{"id": "any"}]))


def test_a_silent_server_meets_the_deadline_and_an_absent_one_is_unavailable():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with (
            samesay.Client(address, timeout=0.2) as client,
            pytest.raises(samesay.DeadlineExceededError),
        ):
            client.list_collections()
    with samesay.Client(address) as client, pytest.raises(samesay.UnavailableError, match=address):
        client.list_collections()


def test_the_async_client_has_the_same_methods_and_results(server, client, faq, name):
    def public(kind):
        return {method for method in dir(kind) if not method.startswith("_")}

    async def run():
        async with samesay.AsyncClient(server.address) as other:
            assert await (await other.create_collection(name)).count() == 0
            with pytest.raises(samesay.NotFoundError):
                await other.collection("absent")
            return await asyncio.gather(
                other.collection("sample").match("lost card"), other.similarity([("a", "b")])
            )

    assert public(samesay.AsyncClient) == public(samesay.Client)
    assert public(samesay.AsyncCollection) == public(samesay.Collection)
    assert asyncio.run(run()) == [faq.match("lost card"), client.similarity([("a", "b")])]


def test_the_client_and_the_command_import_nothing_heavy():
    code = (
        "import sys, samesay_cli.main as cli; cli.make_app();"
        "print({'numpy', 'sqlalchemy', 'pydantic'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
