"""The store and its views, held to plain references."""

import asyncio
import contextlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st
from rank_bm25 import BM25Okapi

from samesay import (
    AlreadyExistsError,
    Entry,
    FailedPreconditionError,
    LabelledQuery,
    UnavailableError,
)
from samesay_methods.bm25 import K1, B, idf
from samesay_methods.glossary import Phrasing
from samesay_search.criteria import Criteria
from samesay_search.index.bm25 import Bm25Index, Documents
from samesay_search.index.segment import indexed, joined_changes, snapshot_of
from samesay_search.index.signs import NO_SIGNS
from samesay_search.index.vectors import MOST_EXACT_ROWS, VectorIndex, quantised, signs_if_needed
from samesay_search.index.view import View
from samesay_search.records import ModelRef, PreparedEntry
from samesay_search.selecting import select
from samesay_server.collections.store import selections, tables
from samesay_server.collections.store.database import Database
from samesay_server.collections.store.heads import OvertakenError
from samesay_server.collections.store.staging import Staging
from samesay_server.collections.store.store import Store
from samesay_server.engine import open_engine
from samesay_server.settings import Settings
from support.filters import passes, random_filter, random_metadata
from support.views import SETTINGS, through_bytes

WORDS = st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=8)


class ReferenceBm25(BM25Okapi):
    def _calc_idf(self, counts):
        self.idf = {word: idf(count, self.corpus_size) for word, count in counts.items()}


@given(
    st.lists(st.tuples(WORDS, st.booleans()), min_size=1, max_size=30), WORDS, st.integers(0, 30)
)
def test_bm25_agrees_with_rank_bm25_over_the_live_rows(rows, query, split):
    documents = [words for words, _ in rows]
    live = np.array([True] + [is_live for _, is_live in rows[1:]])
    dead = [documents[row] for row in np.flatnonzero(~live)]
    index = Bm25Index.of(Documents.of(documents[:split]))
    index = index.advanced(Documents.of(documents[split:]), Documents.of(dead))
    reference = ReferenceBm25([documents[row] for row in np.flatnonzero(live)], k1=K1, b=B)
    scores, _ = index.query(query).measure(np.flatnonzero(live))
    np.testing.assert_allclose(scores, reference.get_scores(query), rtol=1e-9)


def test_skipping_postings_never_changes_the_best_rows():
    random, index = np.random.default_rng(0), Bm25Index.of(Documents.of([]))
    for size in (9_000, 600, 40, 3, 1):
        words = (random.zipf(1.3, random.integers(1, 12)).astype(str).tolist() for _ in range(size))
        index = index.advanced(Documents.of(list(words)), Documents.of([]))
    rows = np.arange(index.row_count)
    for _ in range(200):
        query = index.query(random.zipf(1.3, random.integers(1, 9)).astype(str).tolist())
        allowed, owners = random.random(len(rows)) < 0.8, rows // random.integers(1, 4)
        scores = query.measure(rows)[0] * allowed
        by_owner = np.maximum.reduceat(scores, np.flatnonzero(np.diff(owners, prepend=-1)))
        found, found_scores = query.best(10, allowed, owners)
        np.testing.assert_allclose(found_scores, np.sort(by_owner[by_owner > 0])[::-1][:10])
        np.testing.assert_allclose(found_scores, scores[found])
        assert len(set(owners[found])) == len(found)


def test_a_large_vector_index_finds_what_a_scan_does_through_writes_and_filters():
    random = np.random.default_rng(0)
    centres = random.normal(size=(500, 64)) + 2  # as an encoder's, they all lean one way
    first, later = (
        quantised(random.choice(centres, size) + 0.5 * random.normal(size=(size, 64)))
        for size in (MOST_EXACT_ROWS + 9_000, 100)
    )
    index = VectorIndex(*first, signs_if_needed(*first)).extended(*later)
    exact, rows = replace(index, signs=NO_SIGNS), np.arange(len(index.scales))
    assert index.signs.row_count == len(rows) - 100
    for share, owners in ((1, rows), (0.8, rows // 3), (0.0002, rows)):
        allowed, overlaps = random.random(len(rows)) < share, []
        for query in index.vectors(rows[-150:]):
            found, wanted = (own.nearest(query, 10, allowed, owners)[0] for own in (index, exact))
            assert allowed[found].all() and len(set(owners[found])) == len(wanted)
            overlaps.append(np.isin(wanted, found).mean())
        assert np.mean(overlaps) > 0.98


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path, postgres):
    return f"sqlite:///{tmp_path}/db" if request.param == "sqlite" else postgres.new_database()


@pytest.fixture
def database(url):
    opened = Database(url)
    yield opened
    opened.close()


@pytest.fixture
def store(database):
    made = Store(database)
    made.create("c", SETTINGS)
    return made


def prepared(entry_id, random):
    phrasings = [
        Phrasing(" ".join(words), tuple(words))
        for words in random.choice(list("abcdefghijkl"), (random.integers(1, 4), 3)).tolist()
    ]
    text, *variants = (phrasing.text for phrasing in phrasings)
    metadata = random_metadata(Random(random.random())) | {"n": int(random.integers(3))}
    entry = Entry(entry_id, text, variants, metadata=metadata)
    return PreparedEntry(
        entry, phrasings, random.choice([-1, 1], (len(phrasings), 64)).astype("f2")
    )


def caught_up(store, view=None, segments=None):
    """`segments` is kept equal to those that the view is made of."""
    segments = [] if segments is None else segments
    parts = list(store.changes("c", view and view.head))
    if not parts:
        return view
    first, new = parts[0], indexed(part.rows for part in parts)
    if first.from_scratch:
        segments[:] = [snapshot_of([new])]
        return View.of(first.head, through_bytes(segments[0]))
    segments.append(through_bytes(new._replace(deletions=view.deletions(first.removed))))
    return view.advanced(first.head, segments[-1])


def ids(view, rows):
    return [view.entry(row).id for row in rows]


def answers(view, vector):
    allowed = view.allowed({"n": [0, 2]})
    return (
        ids(view, view.nearest(vector, 7, allowed)[0]),
        ids(view, view.words.query("ab").best(7, allowed, view.slots)[0]),
        ids(view, view.characters.query([" c "]).best(7, view.live, view.slots)[0]),
    )


def test_views_follow_random_writes_and_old_ones_never_change(store):
    random, truth, seen = np.random.default_rng(0), {}, []
    vector = random.normal(size=64).astype("f4")
    view = caught_up(store, None, segments := [])
    for step in range(150):
        chosen = [str(n) for n in random.choice(600, random.choice([1, 3, 150]), replace=False)]
        if random.random() < 0.3:
            assert store.delete("c", chosen)[1] == sum(bool(truth.pop(i, None)) for i in chosen)
        else:
            truth |= {entry_id: prepared(entry_id, random) for entry_id in chosen}
            store.upsert("c", [truth[entry_id] for entry_id in chosen], SETTINGS)
        if step % 3 == 0:  # so that some entries come and go between two views
            view = caught_up(store, view, segments)
            nearness = {
                entry_id: (item.vectors @ vector).max()
                for entry_id, item in truth.items()
                if item.entry.metadata["n"] != 1
            }
            assert set(ids(view, np.flatnonzero(view.live))) == set(truth)
            assert view.head.entry_count == len(truth)
            assert answers(view, vector)[0] == sorted(nearness, key=nearness.get, reverse=True)[:7]
            assert answers(view, vector) == answers(caught_up(store), vector)
            compacted = View.of(view.head, snapshot_of(segments))
            assert answers(view, vector) == answers(compacted, vector) and compacted.live.all()
            if changes := segments[1:]:
                merged = View.of(view.head, segments[0]).advanced(
                    view.head, joined_changes(changes)
                )
                assert answers(view, vector) == answers(merged, vector)
            where = random_filter(Random(step))
            passing = {i for i, item in truth.items() if passes(item.entry.metadata, where)}
            for own in (view, compacted):
                assert set(ids(own, np.flatnonzero(own.allowed(where)))) == passing
            seen.append((view, answers(view, vector)))
    assert view.head.base_revision > 1, "tombstones were never dropped"
    assert all(answers(old, vector) == expected for old, expected in seen)


def test_listing_and_deleting_by_filter_see_the_writes_that_came_after_the_selection(
    store, monkeypatch
):
    monkeypatch.setattr(selections, "_KEYS_PER_FETCH", 8)  # so that both ways to page are taken
    random, truth, view, deleted = np.random.default_rng(0), {}, None, 0

    def write():
        chosen = [str(n) for n in random.choice(100, 12, replace=False)]
        store.upsert("c", batch := [prepared(own, random) for own in chosen[2:]], SETTINGS)
        store.delete("c", chosen[:2])
        truth.update({item.entry.id: item.entry for item in batch})
        return {own: entry for own, entry in truth.items() if own not in chosen[:2]}

    for step in range(30):
        truth, where, search = write(), random_filter(Random(step)), "A" * (step % 3 == 1)
        view = caught_up(store, view)
        selection = select(view, Criteria(where, search))
        truth = write()  # as by another replica
        passing = [
            entry
            for _, entry in sorted(truth.items())
            if passes(entry.metadata, where)
            and search.lower() in "".join([entry.text, *entry.variants])
        ]
        pages = [store.page_selected(selection, "", 7)]
        while pages[-1].has_more:
            pages.append(store.page_selected(selection, pages[-1].entries[-1].id, 7))
        assert [entry for page in pages for entry in page.entries] == passing
        assert {page.total for page in pages} == {len(passing)}
        if step % 3 == 0:
            assert store.delete_selected(selection)[1] == len([truth.pop(e.id) for e in passing])
            assert store.page("c", "", 999).entries == [e for _, e in sorted(truth.items())]
            deleted += len(passing)
    assert deleted > 30


def test_a_selection_from_another_history_deletes_nothing(store):
    item = prepared("a", np.random.default_rng(0))
    store.upsert("c", [item], SETTINGS)
    selection = select(caught_up(store), Criteria({"n": [0, 1, 2]}))
    store.drop("c"), store.create("c", SETTINGS), store.upsert("c", [item], SETTINGS)
    with pytest.raises(OvertakenError):
        store.delete_selected(selection)
    assert store.head("c").entry_count == 1


def test_a_condition_holds_among_concurrent_transactions(store):
    def add(seed):
        with contextlib.suppress(FailedPreconditionError):
            item = prepared("a", np.random.default_rng(seed))
            store.upsert("c", [item], SETTINGS, {"a": ""})
            return item.entry

    with ThreadPoolExecutor(6) as threads:
        assert list(filter(None, threads.map(add, range(6)))) == store.page("c", "", 9).entries


def test_a_merge_moves_labels_and_is_not_committed_over_a_later_edit(store):
    random = np.random.default_rng(0)
    old, a, b, both = (prepared(entry_id, random) for entry_id in "baba")
    store.upsert("c", [a, b], SETTINGS)
    store.change_queries("c", lambda _: [LabelledQuery("q", ["b", "a", "z"])])
    with pytest.raises(OvertakenError):
        store.merge("c", both, {"a": a.entry.etag, "b": old.entry.etag}, SETTINGS, {})
    store.merge("c", both, {"a": a.entry.etag, "b": b.entry.etag}, SETTINGS, {})
    assert store.page("c", "", 9) == ([both.entry], False, 1, "")
    assert store.kept_queries("c") == [LabelledQuery("q", ["a", "z"])]


@pytest.mark.slow
def test_rewriting_one_large_entry_does_not_fill_memory(tmp_path, tiny):
    async def rewrite():
        settings = Settings(data=tmp_path, workers=1, model={"embedding": tiny["encoder"]})
        async with open_engine(settings) as engine:
            await engine.catalog.create("c", "", "", {})
            for _ in range(200):
                await engine.catalog.upsert("c", [Entry("a", "a", answer="a" * 60_000)])
            return await engine.indexes.get("c")

    revision = asyncio.run(rewrite())
    assert revision.size < 80 * 60_000 and revision.head.entry_count == 1


def test_every_write_raises_the_revision_and_draws_a_token(store):
    heads = [store.head("c")]
    for write in (
        lambda: store.upsert("c", [prepared("a", np.random.default_rng(0))], SETTINGS),
        lambda: store.update(store.head("c"), SETTINGS),
        lambda: store.delete("c", ["a"]),
        lambda: (store.drop("c"), store.create("c", SETTINGS)),
    ):
        write()
        heads.append(store.head("c"))
    assert [head.revision for head in heads] == [1, 2, 3, 4, 6]
    assert len({head.token for head in heads}) == 5
    assert next(store.changes("c", heads[3])).from_scratch


def test_a_write_that_fails_part_way_changes_nothing(store):
    random = np.random.default_rng(0)
    kept = prepared("a", random)
    store.upsert("c", [kept], SETTINGS)
    before = store.head("c")
    with pytest.raises(UnavailableError):
        store.upsert("c", [prepared(entry_id, random) for entry_id in "abb"], SETTINGS)
    with pytest.raises(OvertakenError):
        store.upsert("c", [prepared("a", random)], SETTINGS.changed({"terms": ["x"]}))
    assert store.head("c") == before
    assert store.page("c", "", 10) == ([kept.entry], False, 1, "")


def test_a_new_glossary_is_not_committed_over_entries_that_it_has_not_read(store):
    head = store.head("c")
    store.upsert("c", [prepared("a", np.random.default_rng(0))], SETTINGS)
    with pytest.raises(OvertakenError):
        store.update(head, SETTINGS.changed({"terms": ["x"]}))
    assert store.update(head, SETTINGS.changed({"precision": 0.95})).revision == 3


def test_a_deleted_entry_leaves_no_text_in_its_row(store, database):
    store.upsert("c", [prepared("a", np.random.default_rng(0))], SETTINGS)
    store.delete("c", ["a"])
    with database.reading() as db:
        row = db.execute(tables.entries.select()).one()
    assert (row.id, row.content, row.phrasings, row.vectors) == (None,) * 4


def test_the_migrations_make_the_tables_that_the_code_uses(database):
    with database.reading() as db:
        assert compare_metadata(MigrationContext.configure(db), tables.schema) == []


def test_a_newer_database_is_refused(database, url):
    with database.writing() as db:
        db.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(FailedPreconditionError, match="newer samesay"):
        Database(url)


def test_servers_that_start_together_migrate_once(postgres):
    code = f"import sys; from {Database.__module__} import Database; Database(sys.argv[1])"
    command = [sys.executable, "-c", code, postgres.new_database()]
    assert [own.wait() for own in [subprocess.Popen(command) for _ in range(4)]] == [0] * 4


def test_of_writers_that_race_each_gets_a_revision_and_one_creates(store):
    def create(_):
        with contextlib.suppress(AlreadyExistsError):
            return store.create("new", SETTINGS)

    def write(number):
        return store.upsert("c", [prepared(str(number % 3), np.random.default_rng(0))], SETTINGS)

    with ThreadPoolExecutor(6) as threads:
        assert sum(map(bool, threads.map(create, range(6)))) == 1
        assert sorted(threads.map(write, range(30))) == list(range(2, 32))
    assert store.head("c").entry_count == 3


def test_pages_follow_code_points_and_staged_vectors_replace_the_old_at_once(store, database):
    random, staging = np.random.default_rng(0), Staging(database)
    store.upsert(
        "c", [prepared(entry_id, random) for entry_id in ("b", "_", "B", "问", "a")], SETTINGS
    )
    assert [entry.id for entry in store.page("c", "B", 9)[0]] == ["_", "a", "b", "问"]
    new, head = SETTINGS.changed({"encoder": ModelRef(name="n", fingerprint="g")}), store.head("c")
    for size in (4, 4):
        with pytest.raises(OvertakenError):
            staging.finish(head, new)
        found = staging.missing("c", "g", 0, size)
        staging.add("c", "g", {key: own.vectors[:, :8] for key, own in found.items()})
    assert (staging.count("c", "g"), caught_up(store).vectors.levels.shape[1]) == (5, 64)
    staging.finish(head, new)
    assert caught_up(store).vectors.levels.shape[1] == 8


def test_labels_that_servers_add_at_once_are_all_kept(store):
    def add(number):
        store.change_queries("c", lambda old: [*old, LabelledQuery(str(number), [])])

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(add, range(30)))
    assert sorted(int(query.text) for query in store.kept_queries("c")) == list(range(30))
