import itertools
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import samesay
import samesay_server
from samesay import limits
from samesay_search.matching.defaults import defaults
from samesay_search.tuning.auto import _without
from samesay_search.tuning.examples import Example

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
    # These entries teach little trust in a lead, so it gets the calibration that most have.
    backup = json.loads(collection.get_tuning())
    backup["tuning"]["weights"]["calibration"] = defaults()["auto"].calibration.model_dump()
    collection.set_tuning(json.dumps(backup))
    unrelated = [
        "What is the capital of Peru?",
        "I need a new passport",
        "my invoice is wrong",
        "is the software free",
        "a recipe for soup",
        "how high are the Alps",
    ]
    *others, own = collection.match_many(
        [*unrelated, f"{split('zorak')[0]} now"], where={"code": "zorak"}
    )
    assert "match" not in [result.decision for result in others]
    assert own.decision == "match"


def labelled(ending):
    return [(f"{text} {ending}", [code]) for code in CODES for text in split(code)[1:4]]


def kept(collection):
    queries = json.loads(collection.get_tuning())["queries"]
    return [(query["text"], query["relevant"]) for query in queries]


@pytest.fixture
def bare(make_collection):
    return make_collection(*({"id": code, "text": split(code)[0]} for code in CODES), language="en")


def test_a_few_more_labels_add_to_the_earlier_ones(bare):
    untuned, first, more = accuracy(bare), labelled("now") + labelled("again"), labelled("today")
    assert bare.tune(first).adopted
    tuned = accuracy(bare)
    report = bare.tune(more[:3])
    assert (report.adopted, report.examples, report.before) == (False, 123, None)
    assert "123" in report.note and accuracy(bare) == tuned > untuned
    assert bare.tune(more[3:40]).examples == 160
    assert kept(bare) == first + more[:40]
    assert accuracy(bare) > untuned


def test_old_and_new_weights_are_compared_on_queries_that_neither_learned(bare):
    assert bare.tune(labelled("now")).adopted
    # Half of the new queries are labelled with an entry that they have nothing to do with.
    new = labelled("again")[:20] + [(text, [CODES[0]]) for text, _ in labelled("again")[-20:]]
    report = bare.tune(new)
    assert report.before.p_at_1 <= 0.5 and report.after.p_at_1 <= 0.5


def test_corrected_labels_replace_the_wrong_ones_and_are_learned(bare):
    right = labelled("now")
    wrong = [(text.upper() + "?", [CODES[0]]) for text, _ in right]
    assert bare.tune(wrong).adopted
    assert bare.tune(right).adopted
    assert kept(bare) == right


def test_labels_of_deleted_entries_are_passed_over_until_they_return(bare):
    entries = bare.entries()
    assert bare.tune(labelled("now")[:12]).examples == 12
    bare.delete(CODES[:2])
    assert bare.tune().examples == 6
    bare.upsert(entries)
    assert bare.tune().examples == 12


def test_a_refused_call_keeps_none_of_its_labels(bare):
    with pytest.raises(samesay.InvalidArgumentError):
        bare.tune([("one", [CODES[0]]), ("two", ["gone"])])
    assert kept(bare) == []


def test_concurrent_tunings_lose_no_labels(bare):
    parts = [labelled(ending) for ending in ("now", "again", "today")]
    with ThreadPoolExecutor() as threads:
        reports = list(threads.map(bare.tune, parts))
    assert sorted(report.examples for report in reports) == [60, 120, 180]
    assert sorted(kept(bare)) == sorted(itertools.chain(*parts))


def test_past_the_limit_the_oldest_labels_are_forgotten_and_it_says_so(make_collection):
    collection = make_collection("one entry", encoder="tiny-encoder")
    queries = [(f"question {n}", []) for n in range(limits.BATCH_ITEMS + 2)]
    collection.tune(queries[:5])
    assert "the oldest 2 were forgotten" in collection.tune(queries[5:]).note
    assert kept(collection) == queries[2:]


def test_labels_outlive_a_switch_and_go_with_a_restore_or_an_untuning(make_collection):
    collection = make_collection("one", "two", encoder="tiny-encoder")
    collection.tune([("first", ["0"])])
    collection.update(encoder="tiny-other")
    backup = collection.get_tuning()
    collection.tune([("second", ["1"])])
    assert kept(collection) == [("first", ["0"]), ("second", ["1"])]
    collection.set_tuning(backup)
    assert kept(collection) == [("first", ["0"])]
    collection.update(tuned=False)
    assert kept(collection) == []
