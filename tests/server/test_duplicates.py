import numpy as np

from samesay_methods.fusion import unit
from samesay_search.index.vectors import neighbour_search

TEXTS = {
    "pin-1": "How do I reset my PIN?",
    "pin-2": "How can I reset my PIN?",
    "pin-3": "how do i reset my pin",
    "invoice-1": "怎么申请电子发票？",
    "invoice-2": "如何申请电子发票",
    "403": "What does error 403 mean when I open the page?",
    "404": "What does error 404 mean when I open the page?",
    "to-pdf": "How do I convert Word to PDF?",
    "to-word": "How do I convert PDF to Word?",
    "happy": "🦩",
    "sad": "🦦",
}
GROUPS = [["invoice-1", "invoice-2"], ["pin-1", "pin-2", "pin-3"]]


def test_groups_hold_rewordings_but_no_near_twins_in_any_order(make_collection):
    entries = [{"id": entry_id, "text": text} for entry_id, text in TEXTS.items()]
    forwards, backwards = (make_collection(*e).duplicates() for e in (entries, entries[::-1]))
    assert sorted(group.ids for group in forwards) == GROUPS
    assert forwards == backwards
    assert all(group.texts == [TEXTS[i] for i in group.ids] for group in forwards)


def test_any_number_of_copies_is_one_group_and_deleted_ones_are_out(make_collection):
    collection = make_collection(*["Where is my parcel?"] * 200, "When do you open?")
    collection.delete(["0"])
    (group,) = collection.duplicates(threshold=1)
    assert (sorted(map(int, group.ids)), group.score) == (list(range(1, 200)), 1)


def test_an_entrys_own_variants_are_not_duplicates(make_collection):
    entry = {
        "id": "a",
        "text": "Where is my parcel?",
        "variants": ["where is my parcel", "Where's my parcel?"],
    }
    assert make_collection(entry).duplicates() == make_collection().duplicates() == []


def test_the_search_for_large_collections_finds_near_copies():
    random = np.random.default_rng(0)
    vectors = unit(random.normal(size=(21_000, 16)))
    _, found = neighbour_search(vectors).search(unit(vectors[:200] + 0.02), 1)
    assert np.mean(found[:, 0] == np.arange(200)) > 0.98
