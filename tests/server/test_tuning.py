import itertools
import random

import pytest

import samesay
import samesay_server
from samesay_server.tuning.auto import _without
from samesay_server.tuning.examples import Example

# What tells these entries apart is a code that means nothing to an encoder. Their long, shared
# openings mislead the shipped weights, and tuning can learn to look past them.
OPENINGS = [
    "my grandmother in the mountains wants to ask about",
    "after the football match last night we discussed",
    "the hospital invoice and insurance letter mention",
    "while cooking pasta with tomato sauce i thought of",
    "our software deployment pipeline keeps reporting",
    "on holiday at the beach the children found",
]
CODES = [
    "".join(parts)
    for parts in itertools.product(("zor", "plim", "vex", "quo"), ("ak", "ulo", "emi", "ox", "id"))
]


def split(code):
    openings = random.Random(code).sample(OPENINGS, 6)
    return [f"{opening} {code}" for opening in openings]


ENTRIES = [{"id": code, "text": split(code)[0], "variants": split(code)[1:4]} for code in CODES]
QUERIES = [samesay.LabelledQuery(text, [code]) for code in CODES for text in split(code)[4:]]


def accuracy(collection):
    results = collection.match_many(query.text for query in QUERIES)
    return sum([r.hits[0].id] == q.relevant for r, q in zip(results, QUERIES, strict=True)) / len(
        QUERIES
    )


def test_tuning_on_variants_helps_new_queries_and_outlives_writes_and_a_restart(tmp_path):
    with samesay_server.open(tmp_path) as client:
        collection = client.create_collection("c", language="en")
        collection.upsert(ENTRIES)
        untuned, report = accuracy(collection), collection.tune()
        assert (report.adopted, report.examples) == (True, 80)
        assert report.after.p_at_1 > report.before.p_at_1
        tuned = accuracy(collection)
        assert tuned > untuned
    with samesay_server.open(tmp_path) as client:
        collection = client.collection("c")
        assert (collection.info().tuned, accuracy(collection)) == (True, tuned)
        collection.upsert([{"id": "new", "text": "How long does a refund take?"}])
        collection.delete(CODES[:3])
        assert collection.match("how long will my refund take").hits[0].id == "new"
        collection.upsert(ENTRIES)
        collection.delete(["new"])
        assert not collection.update(tuned=False).tuned
        assert accuracy(collection) == untuned


def test_the_old_weights_stay_unless_the_new_are_better(make_collection):
    collection = make_collection(*ENTRIES, language="en")
    first, second = collection.tune(), collection.tune()
    assert (first.adopted, second.adopted) == (True, False)
    assert second.revision == first.revision == collection.info().revision


def test_labelled_queries_teach_a_collection_that_has_no_variants(make_collection):
    entries = [{"id": code, "text": split(code)[0]} for code in CODES]
    collection = make_collection(*entries, language="en", pair_model="tiny-pair")
    taught = [
        (f"{text} {end}", [c]) for c in CODES for text in split(c)[1:4] for end in ("now", "again")
    ]
    untuned = accuracy(collection)
    assert collection.tune([*taught, {"text": "what is the time", "relevant": []}]).adopted
    assert accuracy(collection) > untuned


def test_a_held_out_fold_is_left_out_of_its_own_fit():
    items = [(Example(None, frozenset(), fold, 0), fold) for fold in range(3)]
    assert _without(items, 1) == [0, 2]


def test_too_little_to_learn_from_changes_nothing(faq):
    report = faq.tune()
    assert (report.adopted, report.before, faq.info().tuned) == (False, None, False)
    assert "Too little" in report.note


def test_a_query_for_an_unknown_entry_is_named(faq):
    with pytest.raises(samesay.InvalidArgumentError, match=r"queries\[1\].relevant names 'gone'"):
        faq.tune([("my pin", ["pin"]), ("my card", ["gone"])])


def test_a_tuned_collection_does_not_match_whatever_a_filter_leaves(make_collection):
    entries = [
        entry | {"variants": split(entry["id"])[1:], "metadata": {"code": entry["id"]}}
        for entry in ENTRIES
    ]
    collection = make_collection(*entries, language="en")
    assert collection.tune().adopted
    texts = ["What is the capital of Peru?", "I need a new passport", f"{split('zorak')[0]} now"]
    results = collection.match_many(texts, where={"code": "zorak"})
    assert [result.decision == "match" for result in results] == [False, False, True]
