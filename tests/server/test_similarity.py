import pytest

PAIRS = [
    ("How do I reset my PIN?", "How can I change my PIN?"),
    ("How do I reset my PIN?", "The weather is lovely in spring."),
    ("怎么申请退款", "如何申请退款"),
    ("怎么申请退款", "小麦什么时候播种"),
]


@pytest.fixture(params=["embedding", "bert", "ssf"])
def method(request):
    return request.param


def test_paraphrases_score_above_strangers(client, method):
    same_en, other_en, same_zh, other_zh = client.similarity(PAIRS, method)
    assert min(same_en, same_zh) > max(other_en, other_zh)


def test_a_score_does_not_depend_on_the_rest_of_its_request(client, method):
    company = [("word " * n, "别的话" * n) for n in (1, 20, 150)]
    together = client.similarity(company + PAIRS, method)[len(company) :]
    alone = [client.similarity([pair], method, skip_cache=True)[0] for pair in PAIRS]
    assert together == pytest.approx(alone, abs=1e-6)


def test_embedding_is_symmetric_and_gives_one_for_equal_texts(client):
    ab, ba, aa = client.similarity([PAIRS[0], PAIRS[0][::-1], ("退款", "退款")])
    assert ab == ba
    assert 1 - 1e-6 < aa <= 1


def test_rank_is_best_first_and_agrees_with_pair_scores(client, method):
    query, texts = PAIRS[0][0], [b for _, b in reversed(PAIRS)]
    ranking = client.rank(query, texts, method)
    scores = client.similarity([(query, text) for text in texts], method)
    assert ranking[0].index == 3
    assert [item.text for item in ranking] == [texts[item.index] for item in ranking]
    assert [item.score for item in ranking] == pytest.approx(sorted(scores, reverse=True))
    assert client.rank(query, texts, method, top_k=2) == ranking[:2]


def test_no_texts_give_no_scores(client, method):
    assert client.similarity([], method) == client.rank("card", [], method) == []


def test_the_response_says_which_pairs_were_cut(client, method):
    scores = client.score_pairs([("card", "word " * 1000), ("card", "word")], method)
    assert [score.truncated for score in scores] == [method != "ssf", False]


def test_sentences_are_ranked_with_offsets_into_the_users_text(client, method):
    document = "😀 Ｔhe weather was fine.\r\nDr. Lee repaired a bicycle for $3.50. "
    document += "今天的天气很好。自行车修好了！"
    ranking = client.rank_sentences("repairing bicycles", document, method)
    assert sorted(item.index for item in ranking) == [0, 1, 2, 3]
    assert ranking[0].index in (1, 3)
    assert all(item.text == document[item.start : item.end] for item in ranking)
    assert {item.text for item in ranking} >= {
        "Dr. Lee repaired a bicycle for $3.50.",
        "自行车修好了！",
    }
    assert client.rank_sentences("repairing bicycles", document, method, top_k=1) == ranking[:1]


def test_ssf_says_which_words_it_matched_by_any_strategy(client):
    pair = ("Repair the bicycle zorblatt", "fix a bike, and zorblatts 土豆")
    indexed, naive, temporary = (
        client.score_pairs([pair, pair[::-1]], "ssf", strategy=strategy, explain=True)
        for strategy in ("indexed", "naive", "temporary")
    )
    assert indexed == naive == temporary
    matched = {(words.a, words.b) for words in indexed[0].word_pairs}
    assert matched == {("repair", "fix"), ("bicycle", "bike"), ("zorblatt", "zorblatts")}
    assert client.score_pairs([pair], "ssf")[0].word_pairs == []
    assert client.similarity([pair], "ssf", weights="frequency") != [indexed[0].score]


def test_a_text_with_no_usable_word_scores_zero_in_ssf(client):
    assert client.similarity([("???", "card"), ("card", "the of"), ("🙂", "🙂")], "ssf") == [
        0,
        0,
        0,
    ]


def test_models_are_listed_with_what_is_known_of_them(client):
    models = {model.name: model for model in client.list_models()}
    assert "all-MiniLM-L6-v2" in models
    assert (models["tiny-pair"].kind, models["tiny-pair"].precision) == ("pair", "int8")
