import math

import pytest


def ids(result):
    return [hit.id for hit in result.hits]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cant remember my pin", "pin"),
        ("how long for refunds", "refund"),
        ("贷款能不能提前还", "zh-repay"),
        ("电子发票如何开具", "zh-invoice"),
    ],
)
def test_a_reworded_question_finds_its_entry(faq, method, text, expected):
    result = faq.match(text, top_k=3, method=method)
    scores = [hit.score for hit in result.hits]
    assert result.hits[0].id == expected
    assert result.hits[0].answer
    assert scores == sorted(scores, reverse=True)
    assert 0 <= scores[-1] <= scores[0] <= 1


def test_an_unrelated_question_gets_none_and_still_has_hits(faq):
    result = faq.match("who won the football last night?")
    assert (result.decision, len(result.hits)) == ("none", 5)


def test_a_hit_names_the_variant_that_came_closest(faq, method):
    assert faq.match("we moved house", method=method).hits[0].phrasing == "I have moved house"


def test_a_batch_gives_what_single_calls_give(faq, method):
    texts = ["lost my card", "怎么换手机号", "???", "lost my card", "exchange rate abroad"] * 8
    for text, result in zip(texts[:5], faq.match_many(texts, method=method), strict=False):
        alone = faq.match(text, method=method, skip_cache=True)
        assert (ids(result), result.decision) == (ids(alone), alone.decision)
        assert [h.score for h in result.hits] == pytest.approx([h.score for h in alone.hits])


@pytest.mark.parametrize(
    "texts", [["red apple"], ["red apple", "green pear"], ["apple", "an apple with a long name"]]
)
def test_a_word_in_half_or_all_of_a_small_collection_still_counts(make_collection, texts):
    best = make_collection(*texts).match("apple please", method="bm25").hits[0]
    assert best.id == "0"
    assert best.score > 0
    assert best.raw_score > 0


@pytest.mark.parametrize("text", ["zxqv wkjj", "the of and", "的了吗", "?!…", "🙂🙂"])
def test_a_query_with_no_usable_word_is_never_a_match(faq, method, text):
    result = faq.match(text, method=method)
    assert result.decision == "none"
    assert all(math.isfinite(hit.score) and math.isfinite(hit.raw_score) for hit in result.hits)
    assert method not in ("bm25", "sotm", "ssf") or not result.hits


def test_an_entry_with_no_word_is_found_by_its_exact_text(make_collection, method):
    collection = make_collection("hello", "🙂🙂", "🙁🙁", "???")
    for text, expected in {"🙁🙁": "2", "？？？": "3"}.items():
        result = collection.match(text, method=method)
        assert (result.decision, result.hits[0].id) == ("match", expected)


def test_top_k_above_the_size_gives_each_entry_once(make_collection, method):
    entries = [{"id": str(n), "text": f"card {n}", "variants": [f"my card {n}"]} for n in range(40)]
    collection = make_collection(*entries)
    collection.delete(["3"])
    result = collection.match("card", top_k=1000, method=method)
    assert sorted(map(int, ids(result))) == [n for n in range(40) if n != 3]


def test_top_k_changes_neither_the_decision_nor_the_order(faq, method):
    one, many = (faq.match("is my card any good", top_k=k, method=method) for k in (1, 100))
    assert (one.decision, one.hits) == (many.decision, many.hits[:1])


def test_an_empty_collection_gives_none(make_collection, method):
    emptied = make_collection("my card")
    emptied.delete(["0"])
    for collection in (make_collection(), emptied):
        result = collection.match("my card", method=method)
        assert (result.decision, result.hits) == ("none", [])


def test_a_stored_phrasing_is_a_match_even_with_a_twin(make_collection, method):
    collection = make_collection("How do I reset my PIN?", "how do i reset my pin", "Opening hours")
    result = collection.match("How do I reset my PIN", method=method)
    assert result.decision == "match"
    assert set(ids(result)[:2]) == {"0", "1"}


def test_a_twin_is_no_reason_for_doubt(make_collection):
    twins = ["How do I reset my PIN?", "How can I reset my PIN?", "How do I reset my PIN?"]
    collection = make_collection(*twins, "When do you open?")
    assert collection.match("how to reset my PIN").decision == "match"


def test_a_write_shows_in_the_next_query(make_collection, method):
    collection = make_collection("first aid kit", "a middle seat", "last train home")

    def best(text):
        return ids(collection.match(text, method=method))

    assert (best("aid kit")[0], best("the last train")[0]) == ("0", "2")
    collection.upsert([{"id": "0", "text": "parking permit"}])
    assert best("permit for parking")[0] == "0"
    assert all(hit.text != "first aid kit" for hit in collection.match("first aid kit").hits)
    collection.delete(["2"])
    assert "2" not in best("last train home")


def test_a_word_is_found_inside_a_longer_one(make_collection, method):
    collection = make_collection("低头思故乡", "今天天气很好", "中华人民共和国成立于哪一年")
    assert ids(collection.match("故乡", method=method))[0] == "0"
    assert method == "embedding" or ids(collection.match("共和国", method=method))[0] == "2"


@pytest.mark.parametrize("text", ['sdk: "C++"', "C++ AND -java", "(c++) [sdk*", "c++'; DROP TABLE"])
def test_symbols_in_a_query_are_plain_text(make_collection, text):
    collection = make_collection("Is there a C# SDK?", "Is there a C++ SDK?", "Is there a C SDK?")
    assert ids(collection.match(text, method="bm25"))[0] == "1"


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("how long for a refund?", " HOW  long for a re\u200bfund ？"),
        ("电子发票怎么开", "電子 發票怎麼開"),
        ("reset pin", "ｒｅｓｅｔ\u3000ＰＩＮ"),
    ],
)
def test_the_way_of_typing_changes_nothing(faq, method, clean, typed):
    assert faq.match(typed, method=method) == faq.match(clean, method=method)


def test_the_response_says_when_a_model_read_only_the_start(faq):
    long = "my card " * 900
    assert [faq.match(long, 1, m).truncated for m in ("auto", "sotm", "bm25")] == [
        True,
        True,
        False,
    ]
    assert not faq.match("my card").truncated


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"team": "a"}, "0"),
        ({"team": ["a", "b"]}, "01"),
        ({"team": "b", "n": 1}, ""),
        ({"n": 1.0}, "0"),
        ({"n": "1"}, "1"),
        ({"n": True}, "2"),
        ({"tags": "x"}, "2"),
        ({"absent": "a"}, ""),
        ({"team": []}, ""),
        ({}, "0123"),
    ],
)
def test_where_keeps_only_entries_with_that_metadata(make_collection, method, where, expected):
    metadata = [{"team": "a", "n": 1}, {"team": "b", "n": "1"}, {"n": True, "tags": ["x", "y"]}, {}]
    collection = make_collection(
        *({"id": str(n), "text": "my card", "metadata": m} for n, m in enumerate(metadata))
    )
    assert "".join(sorted(ids(collection.match("my card", 10, method, where)))) == expected


def test_a_filter_reaches_entries_far_down_the_ranking(make_collection, method):
    rare = {"id": "rare", "text": "a card game for long evenings", "metadata": {"kind": "game"}}
    collection = make_collection(*(f"lost card {n}" for n in range(100)), rare)
    assert ids(collection.match("lost card", method=method, where={"kind": "game"})) == ["rare"]


def test_sotm_orders_the_ten_best_of_bm25_by_the_pair_model(client, make_collection):
    collection = make_collection(*(f"card {'x ' * n}" for n in range(15)))
    candidates = collection.match("my card", 10, "bm25").hits
    ranking = client.rank("my card", [hit.text for hit in candidates], method="bert")
    hits = collection.match("my card", 10, "sotm").hits
    assert [hit.text for hit in hits] == [item.text for item in ranking]
    assert [hit.raw_score for hit in hits] == pytest.approx([item.score for item in ranking])


def test_a_collection_or_a_request_can_name_a_pair_model(client, make_collection):
    collection = make_collection("my card")

    def score(**options):
        return collection.match("a card", method="sotm", **options).hits[0].raw_score

    default, (tiny,) = (
        score(),
        client.similarity([("a card", "my card")], "bert", model="tiny-pair"),
    )
    assert score(model="tiny-pair") == pytest.approx(tiny) != default
    assert collection.update(pair_model="tiny-pair").pair_model == "tiny-pair"
    assert score() == pytest.approx(tiny)
    collection.update(pair_model="")
    assert score() == default


@pytest.mark.parametrize(
    ("hidden", "typed", "secret"),
    [
        ("How do I use zorbatron?", "how do i use zorbatrom", "zorbatron"),
        ("Who is frobnicating?", "who is frobnicatign", "frobnicating"),
        ("辣椒炭疽病怎么治", "辣椒炭疽柄怎么治", "炭疽病"),
        ("辣椒炭疽病怎么治", "lajiao tanjubing", "炭疽病"),
    ],
)
def test_no_word_from_outside_a_filter_or_from_a_deleted_entry_reaches_a_reply(
    make_collection, hidden, typed, secret
):
    faq = make_collection(
        {"id": "a", "text": hidden, "metadata": {"tenant": "a"}},
        {"id": "b", "text": "Can I frobnicate my 银行卡?", "metadata": {"tenant": "b"}},
    )
    assert secret in str(faq.match(typed).hits[0].reasons)
    assert secret not in str(faq.match(typed, where={"tenant": "b"}))
    faq.delete(["a"])
    assert secret not in str(faq.match(typed))
