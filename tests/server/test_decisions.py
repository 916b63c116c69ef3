import json
from pathlib import Path

import pytest

import samesay
from samesay_cli.tasks import Task

CASES = Path(__file__).parents[1] / "cases"


@pytest.mark.parametrize(
    ("folder", "language"), [("en", "en"), ("en", "multilingual"), ("zh", "multilingual")]
)
def test_the_tricky_cases(client, folder, language):
    task = Task.read(CASES / folder)
    kinds = [json.loads(line)["kind"] for line in (CASES / folder / "queries.jsonl").open("rb")]
    with task.loaded(client, language) as collection:
        results = collection.match_many(query.text for query in task.queries)
    matched = []
    for query, kind, result in zip(task.queries, kinds, results, strict=True):
        if query.relevant:
            assert [result.hits[0].id] == query.relevant, kind
            matched.append(result.decision == "match")
        else:
            assert result.decision != "match", kind
    assert sum(matched) >= 0.7 * len(matched)


def test_a_conflict_lowers_the_decision_and_gives_its_reason(make_collection, method):
    collection = make_collection("What is the fine for parking in zone 4?", "When do you open?")
    result = collection.match("What is the fine for parking in zone 7?", method=method)
    assert result.decision != "match"
    assert result.hits[0].score < 0.5
    assert result.hits[0].reasons == ["another number: 7, not 4"]


def test_of_two_opposite_entries_the_one_that_agrees_wins(make_collection):
    collection = make_collection("How do I enable dark mode?", "How do I turn off dark mode?")
    assert collection.match("How do I disable dark mode?").hits[0].id == "1"


def test_a_synonym_is_not_another_subject(make_collection):
    collection = make_collection("How do I repair my bicycle?", "When do you open?", language="en")
    assert collection.match("How do I repair my bike?").decision == "match"
    assert collection.match("How do I fix my bicycle?").decision == "match"
    assert collection.match("How do I repair my scooter?").decision != "match"
    assert collection.match("How do I paint my bicycle?").decision != "match"


def test_entries_with_one_answer_are_not_rivals(make_collection):
    texts = ["How do I return shoes that are too small?", "How do I return shoes that are damaged?"]
    same, different = (
        make_collection(
            *({"id": t, "text": t, "answer": a} for t, a in zip(texts, answers, strict=True))
        )
        for answers in ("xx", "xy")
    )
    query = "How do I return shoes?"
    assert same.match(query).hits[0].score > different.match(query).hits[0].score


def test_a_repair_is_explained(faq):
    hit = faq.match("where are my statments").hits[0]
    assert (hit.id, hit.reasons) == ("statement", ['read "statments" as "statements"'])


def test_an_english_encoder_is_not_trusted_with_chinese(make_collection):
    collection = make_collection("鳗鱼饲料", "Opening hours", language="en")
    assert collection.match("鳄鱼饲养").decision == "none"
    assert collection.match("鳗鱼饲料").decision == "match"


def test_a_higher_precision_gives_fewer_matches(faq, make_collection):
    collection = make_collection(*faq.entries())
    queries = ["forgot the pin", "card stolen", "refund time", "shut my account", "card in france"]
    counts = []
    for precision in (0.8, 0.9, 0.97, 1):
        assert collection.update(precision=precision).precision == precision
        counts.append([r.decision for r in collection.match_many(queries)].count("match"))
    assert counts == sorted(counts, reverse=True)
    assert counts[0] > counts[-1] == 0


def test_auto_asks_a_pair_model_only_about_close_calls(make_collection):
    texts = "Return red shoes", "Return blue shoes", "Opening hours"
    plain, with_model = make_collection(*texts), make_collection(*texts, pair_model="bert")

    def raw_scores(text):
        return [collection.match(text).hits[0].raw_score for collection in (plain, with_model)]

    assert len(set(raw_scores("when are you open"))) == 1
    vague = ["Return shoes", "Return green shoes", "Can I send my shoes back?", "red or blue shoes"]
    assert any(len(set(raw_scores(text))) == 2 for text in vague)


def test_terms_synonyms_and_stop_words_change_while_serving(make_collection):
    collection = make_collection(
        "Set up Zip Pay", "Pay for a zip file", "Acme plans", "Reset my frob"
    )

    def found(text):
        return [hit.id for hit in collection.match(text, method="bm25").hits]

    assert (found("zip pay"), found("acme"), found("widget")) == (["0", "1"], ["2"], [])
    info = collection.update(terms=["Zip Pay"], synonyms=[["widget", "frob"]], stop_words=["acme"])
    assert (info.terms, info.synonyms, info.entry_count) == (["Zip Pay"], [["widget", "frob"]], 4)
    assert (found("zip pay"), found("acme"), found("widget")) == (["0"], [], ["3"])
    hit = collection.match("please reset my widget", method="embedding").hits[0]
    assert (hit.text, hit.raw_score > 0.9) == ("Reset my frob", True)

    collection.upsert([{"id": "4", "text": "frob sizes"}])
    assert sorted(found("widget")) == ["3", "4"]
    assert collection.update(synonyms=[]).terms == ["Zip Pay"]
    assert found("widget") == []


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"precision": 90}, "precision is 90"),
        ({"terms": "one"}, "terms must be a list"),
        ({"synonyms": [["alone"]]}, r"synonyms\[0\] needs two"),
        ({"stop_words": [" "]}, r"stop_words\[0\] is blank"),
        ({"tuned": True}, "only be set to false"),
    ],
)
def test_a_bad_setting_is_named(faq, settings, cause):
    with pytest.raises(samesay.InvalidArgumentError, match=cause):
        faq.update(**settings)


UNRELATED = [
    "What is the weather like in Paris?",
    "Who won the match last night?",
    "How long should I boil an egg?",
    "My neighbour plays the drums",
    "Is there a password for the castle's secret garden party?",
]


@pytest.mark.parametrize("scene", ["alone", "filtered", "copies"])
def test_an_entry_with_no_rival_matches_only_what_says_the_same(make_collection, scene, method):
    entry = {"id": "reset", "text": "How do I reset my password?", "metadata": {"shop": "a"}}
    others = {"alone": [], "filtered": ["When do you open?"], "copies": [entry | {"id": "copy"}]}
    collection = make_collection(entry, *others[scene], language="en")
    *unrelated, reworded = collection.match_many(
        [*UNRELATED, "How can I reset my password?"], method=method, where={"shop": "a"}
    )
    assert "match" not in [result.decision for result in unrelated]
    assert reworded.decision == "match"


SMALL_TALK = [
    "hello",
    "thanks a lot!",
    "good evening",
    "ok bye",
    "你好",
    "谢谢啦",
    "在不在",
    "好的",
]
CAMPUS = [
    "学校好不好？",
    "食堂在哪里？",
    "怎么向老师表示感谢？",
    "How do I write a thank-you letter?",
]


@pytest.mark.parametrize("count", [1, 2, 4])
def test_small_talk_matches_no_ordinary_entry(make_collection, method, count):
    results = make_collection(*CAMPUS[:count]).match_many(SMALL_TALK, method=method)
    assert "match" not in [result.decision for result in results]


def test_small_talk_matches_an_entry_that_is_small_talk(make_collection):
    collection = make_collection(*CAMPUS, "Hello there", "谢谢你")
    for text, entry_id in (("hello", "4"), ("谢谢", "5")):
        result = collection.match(text)
        assert (result.decision, result.hits[0].id) == ("match", entry_id)


@pytest.mark.parametrize("encoder", ["embedding", "embedding-multilingual", "embedding-en"])
def test_decisions_hold_whatever_the_encoders_scale_of_cosines(make_collection, encoder):
    texts = "How do I reset my password?", "When do you open?", "How can I reset my password"
    for entries in (texts[:1], texts[:2]):
        collection = make_collection(*entries, encoder=encoder)
        assert {own.decision for own in collection.match_many(UNRELATED[:4])} == {"none"}
        assert collection.match("I need to reset my password").decision == "match"
    collection = make_collection(*texts, "How do I choose a strong password?", encoder=encoder)
    assert [group.ids for group in collection.duplicates()] == [["0", "2"]]


JOINED = [["cancel", "stop"], ["pause", "stop"]]
PLANS = [
    {"id": "cancel", "text": "cancel my plan", "answer": "It ends today."},
    {"id": "pause", "text": "pause my plan", "answer": "It rests for a month."},
    "When do you open?",
]


def test_the_entry_as_typed_beats_one_that_joined_synonyms_make_the_same(make_collection, method):
    collection = make_collection(*PLANS, synonyms=JOINED, language="en")
    for typed, other in (("pause", "cancel"), ("cancel", "pause")):
        result = collection.match(f"{typed.title()} my plan!", method=method)
        first, second = result.hits[:2]
        assert (result.decision, first.id, first.score) == ("match", typed, 1)
        assert first.reasons == ["the same text"]
        assert second.id == other and second.score < 0.5
        assert any(f'"{typed}" as "{other}"' in r and "joined" in r for r in second.reasons)
        assert collection.match(f"please {typed} my plan", 1, method=method).hits[0].id == typed


def test_a_word_that_two_groups_share_is_unsure_between_their_answers(make_collection, method):
    collection = make_collection(*PLANS, synonyms=JOINED, language="en")
    result = collection.match("stop my plan", method=method)
    assert (result.decision, {hit.id for hit in result.hits[:2]}) == ("unsure", {"cancel", "pause"})
    assert "joined" in result.hits[0].reasons[-1]
    assert collection.match("stop my plan", 1, method=method).decision == "unsure"
    assert collection.match("please stop my plan", method=method).decision != "match"


def test_joined_synonyms_still_match_where_there_is_one_answer(make_collection):
    collection = make_collection(PLANS[0], PLANS[2], synonyms=JOINED, language="en")
    result = collection.match("pause my plan")
    assert (result.decision, result.hits[0].score) == ("match", 1)
    assert "joined" in result.hits[0].reasons[-1]
    collection.upsert([PLANS[1] | {"answer": PLANS[0]["answer"]}])
    assert collection.match("stop my plan").decision == "match"


def test_the_variant_as_typed_comes_first_among_many_that_read_the_same(make_collection):
    entry = {"id": "both", "text": "fix a widget", "variants": ["fix a frob"]}
    collection = make_collection(*["fix a widget"] * 15, entry, synonyms=[["widget", "frob"]])
    first, second = collection.match("fix a frob", 2).hits
    assert (first.id, first.phrasing, first.reasons) == ("both", "fix a frob", ["the same text"])
    assert (second.score, second.reasons) == (1, ["the same text, apart from synonyms"])
