"""Conditional writes and merges."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import grpc
import pytest

import samesay
from samesay import Entry
from samesay.v1 import index_pb2, index_pb2_grpc

PIN = Entry("pin", "reset my PIN", ["forgot my pin"], "Open Cards.", {"team": "cards", "n": 0.1})
CODE = Entry(
    "code", "new card code", ["forgot my pin", "重置密码"], "Ask.", {"team": "x", "tier": 2}
)


@pytest.fixture
def cards(make_collection):
    return make_collection(PIN, CODE, encoder="tiny-encoder")


@pytest.fixture(scope="module")
def stub(client):
    with grpc.insecure_channel(client.address) as channel:
        yield index_pb2_grpc.IndexServiceStub(channel)


def test_an_etag_follows_the_content_and_nothing_else(cards, stub):
    def etag():
        got = stub.GetEntries(index_pb2.GetEntriesRequest(collection=cards.name, ids=["pin"]))
        listed = stub.ListEntries(index_pb2.ListEntriesRequest(collection=cards.name))
        assert got.entries[0].etag == listed.entries[1].etag == cards.get(["pin"])[0].etag
        return got.entries[0].etag

    seen = [etag()]
    cards.upsert([PIN])
    cards.update(terms=["my pin"])
    assert etag() == seen[0]
    for change in {"text": "a"}, {"variants": []}, {"answer": ""}, {"metadata": {"n": 1.0}}:
        cards.upsert([replace(PIN, **change)])
        seen.append(etag())
    assert len(set(seen)) == 5


def test_a_write_whose_condition_fails_names_the_entry_and_changes_nothing(cards):
    revision, new = cards.info().revision, Entry("new", "opening hours")
    for if_match, problem in (
        ({"code": CODE.etag, "pin": CODE.etag}, "'pin' has changed"),
        ({"new": "", "pin": ""}, "'pin' already exists"),
        ({"gone": PIN.etag}, "'gone' has been deleted"),
    ):
        with pytest.raises(samesay.FailedPreconditionError, match=problem):
            cards.upsert([new], if_match=if_match)
        with pytest.raises(samesay.FailedPreconditionError, match=problem):
            cards.delete(["code"], if_match=if_match)
        with pytest.raises(samesay.FailedPreconditionError, match=problem):
            cards.merge("pin", ["code"], if_match=if_match)
    assert (cards.entries(), cards.info().revision) == ([CODE, PIN], revision)
    cards.upsert([new], if_match={"new": "", "pin": PIN.etag})
    assert cards.delete(["code"], if_match={"code": CODE.etag}) == 1
    assert cards.entries() == [new, PIN]


def test_of_several_who_edit_one_entry_only_one_succeeds(cards):
    def edit(answer):
        try:
            cards.upsert([replace(PIN, answer=answer)], if_match={"pin": PIN.etag})
        except samesay.FailedPreconditionError:
            return None
        return answer

    with ThreadPoolExecutor(6) as threads:
        assert list(filter(None, threads.map(edit, "abcdef"))) == [cards.get(["pin"])[0].answer]


def test_a_condition_is_refused_for_a_call_that_would_be_split(cards):
    with pytest.raises(samesay.InvalidArgumentError, match="one write"):
        cards.delete(["pin", *map(str, range(10_000))], if_match={"pin": PIN.etag})


def test_a_merge_keeps_every_wording_in_one_write(cards):
    revision = cards.info().revision
    entry = cards.merge("pin", ["code"], if_match={"pin": PIN.etag, "code": CODE.etag})
    variants = ["forgot my pin", "new card code", "重置密码"]
    assert entry == replace(PIN, variants=variants, metadata={**PIN.metadata, "tier": 2})
    assert (cards.entries(), cards.count(), cards.info().revision) == ([entry], 1, revision + 1)
    assert [(hit.id, hit.phrasing) for hit in cards.match("重置密码").hits] == [("pin", "重置密码")]


@pytest.mark.parametrize(("given", "kept"), [(None, "Ask."), ("", ""), ("Call.", "Call.")])
def test_a_merge_takes_the_given_answer_or_else_the_first_there_is(cards, given, kept):
    cards.upsert([Entry("bare", "card number")])
    assert cards.merge("bare", ["code", "pin"], answer=given).answer == kept


def test_a_merge_that_cannot_be_made_loses_nothing(cards):
    cards.upsert([Entry("big", "big", answer="a", metadata={"a": "a" * 65_520})])
    for others, kind, problem in (
        (["code", "gone"], samesay.NotFoundError, "'gone'"),
        (["code", "pin"], samesay.InvalidArgumentError, "the entry to keep"),
        ([], samesay.InvalidArgumentError, "empty"),
        (["big"], samesay.InvalidArgumentError, "merged entry.metadata"),
    ):
        with pytest.raises(kind, match=problem):
            cards.merge("pin", others)
    assert (cards.count(), cards.get(["pin"])) == (3, [PIN])
