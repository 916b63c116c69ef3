import pytest

import samesay
from support.redis_server import RedisServer
from support.servers import Server, run_command, wait_until

PARKING = "Members park free for three hours. There are bike racks by the entrance."
ENTRIES = [
    {"id": "car", "text": "Is there parking?", "answer": PARKING, "metadata": {"club": "a"}},
    {"id": "pay", "text": "How can I pay?", "answer": "By card or in cash. We also take PayPal."},
    {"id": "hours", "text": "When are you open?", "answer": "From six until ten."},
    {"id": "早餐", "text": "房费包含早餐吗？", "answer": "行政房含双早。洗衣房在三楼，有烘干机。"},
    {"id": "none", "text": "Who owns the club?", "variants": ["Whose club is this?"]},
]
RACKS = "where are the bike racks"


def quotes(result):
    return [reason for hit in result.hits for reason in hit.reasons if "the answer" in reason]


@pytest.mark.parametrize(
    ("query", "entry_id", "sentence"),
    [
        (RACKS, "car", "There are bike racks by the entrance."),
        ("哪里有烘干机", "早餐", "洗衣房在三楼，有烘干机。"),
    ],
)
def test_what_only_an_answer_covers_is_offered_with_its_sentence(
    make_collection, query, entry_id, sentence
):
    collection = make_collection(*ENTRIES)
    result = collection.match(query)
    assert (result.decision, result.hits[0].id) == ("unsure", entry_id)
    assert result.hits[0].reasons[-1] == f'the answer says "{sentence}"'
    assert collection.match(query, 1).hits == result.hits[:1]


def test_answers_leave_alone_a_match_and_an_unrelated_query(make_collection):
    collection = make_collection(*ENTRIES)
    matched, unrelated = collection.match_many(["is there a parking lot", "how tall is a giraffe"])
    assert (matched.decision, quotes(matched)) == ("match", [])
    assert (unrelated.decision, quotes(unrelated)) == ("none", [])


def test_redis_shares_a_quote_without_holding_its_text(tmp_path):
    with RedisServer() as redis:
        with Server(tmp_path / "data", "--workers=1", "--cache-mb=0", "--redis", redis.url) as own:
            collection = own.client.create_collection("c")
            collection.upsert(ENTRIES)
            first = collection.match(RACKS)
            (key,) = wait_until(lambda: redis.client.keys("samesay:result:*"), 30)
            assert quotes(first) and collection.match(RACKS) == first
            assert own.client.cache_stats()["result"].redis_hits == 1
        assert b"entrance" not in redis.client.get(key)


def test_a_filter_and_each_write_hold_for_answers_too(make_collection):
    collection = make_collection(*ENTRIES, ENTRIES[2] | {"id": "b", "metadata": {"club": "b"}})
    before = collection.match(RACKS)
    assert quotes(collection.match(RACKS, where={"club": "a"}))
    assert not quotes(collection.match(RACKS, where={"club": "b"}))
    collection.upsert([ENTRIES[0] | {"answer": "Yes."}])
    assert not quotes(collection.match(RACKS))
    collection.upsert([ENTRIES[0]])
    assert collection.match(RACKS).hits[0].score == pytest.approx(before.hits[0].score)


def test_a_collection_can_turn_it_off_and_a_dump_keeps_that(server, make_collection, tmp_path):
    collection, dump = make_collection(*ENTRIES), tmp_path / "dump.jsonl"
    options = "--collection", collection.name, "--server", server.address
    assert collection.info().search_answers
    run_command("configure", *options, "--no-search-answers")
    collection.upsert([ENTRIES[0]])
    assert not quotes(collection.match(RACKS))
    assert not collection.update(precision=0.95).search_answers

    run_command("dump", *options, "--out", dump)
    run_command("import", dump, "--collection", f"{collection.name}-2", "--server", server.address)
    restored = server.client.collection(f"{collection.name}-2")
    assert not quotes(restored.match(RACKS))
    restored.update(search_answers=True)
    assert quotes(restored.match(RACKS))
    with pytest.raises(samesay.InvalidArgumentError, match="search_answers must be true or false"):
        restored.update(search_answers="no")
