"""Filters and searches: in Match, in listing, counting and deleting, and in the docs."""

import asyncio
import json
import re
import shlex
from pathlib import Path
from random import Random

import pytest

import samesay
from samesay import Entry
from samesay.ordering import ordinal
from samesay_search.index.filters import passing_metadata
from support.filters import passes, random_filter, random_metadata
from support.servers import run_command

DOCS = Path(__file__).parents[2] / "docs"
ENTRIES = [
    Entry("bill", "50% off_peak", ["Straße"], 'Say "ПРИВЕТ"\n\\', {"tier": "10", "team": "x"}),
    Entry("new-pin", "重置密码", metadata={"tier": 1, "team": "loans", "region": "eu"}),
    Entry("old", "fees", metadata={"tier": "n/a", "expires": "2026/2/28"}),
    Entry("pin", "How do I reset my PIN?", metadata={"tier": "2", "team": "cards", "region": "us"}),
]


@pytest.fixture
def desk(make_collection):
    return make_collection(*ENTRIES, encoder="tiny-encoder")


def ids(found):
    return " ".join(sorted(own.id for own in found))


def test_random_filters_agree_with_plain_python():
    chance = Random(0)
    metadata = [random_metadata(chance) for _ in range(60)]
    for where in (random_filter(chance) for _ in range(300)):
        expected = [passes(own, where) for own in metadata]
        assert passing_metadata(metadata, where).tolist() == expected, where


def test_a_cell_is_read_as_the_number_or_date_that_it_shows():
    numbers = {" 2 ": 2, "007": 7, "-.5": -0.5, "1E+03": 1000, "-$1,200.50": -1200.5, "７": 7}
    for text, number in (numbers | {"3.5%": 0.035, "￥30": 30, "30元": 30}).items():
        assert ordinal(text) == ("number", number)
    for text in "1970-01-02", "1970/1/2 0:00", "1970-01-02T08:00+08:00", "1970-01-02 00:00:00.0Z":
        assert ordinal(text) == ("date", 86_400)
    for value in True, None, "", "nan", "inf", "1e999", "1_0", "1,5", "0,500", "1.2.3", "2026-2-30":
        assert ordinal(value) is None


def test_negation_spares_a_value_that_was_stored_with_another_type():
    metadata = [{"k": own} for own in (2, "2", "2.0", True, "TRUE", "other")]
    for unwanted, spared in (2, [0, 1, 2]), ("2", [0, 1]), (True, [3, 4]), ("TRUE", [3, 4]):
        passing = passing_metadata(metadata, {"k": {"$ne": unwanted}})
        assert [n for n, own in enumerate(passing) if not own] == spared


def test_every_method_takes_a_range_that_reads_strings_as_numbers(desk):
    for method in "auto", "embedding", "bm25":
        hits = desk.match("pin 50% 重置密码", 9, method, {"tier": {"$gte": 2}}).hits
        assert ids(hits) == "bill pin"
    assert ids(desk.entries(where={"tier": 2})) == ""


def test_a_delete_by_filter_is_one_write_and_an_empty_or_misspelt_one_deletes_nothing(desk, caplog):
    for where in {}, {"teir": {"$ne": 2}}, {"teir": {"$nin": []}}, {"tier": []}:
        assert desk.delete(where=where) == 0
    assert "the filter is empty" in caplog.text and "key 'teir'" in caplog.text
    revision = desk.info().revision
    assert desk.delete(where={"tier": {"$lt": 10}}) == 2
    assert (ids(desk.entries()), desk.info().revision) == ("bill old", revision + 1)


def test_a_filter_that_leaves_no_entry_says_so_and_names_an_unknown_key(desk):
    def note(where):
        results = [desk.match("pin", where=where), *desk.match_many(["pin", "a"], where=where)]
        (found,) = {result.note for result in results}
        assert not found or {result.decision for result in results} == {"none"}
        return found

    assert note({"team": "cards"}) == note({}) == ""
    assert note({"team": "absent"}) == note({"expires": 1}) == "the filter leaves no entry"
    desk.delete(["old"])
    assert note({"team": "cards", "expires": 1}).endswith("has the metadata key 'expires'")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"where": {"a": {}}}, "where['a'] has no operator"),
        ({"where": {"a": {"$gte": 1, "lt": 2}}}, "unknown operator 'lt'"),
        ({"where": {"a": {"$gt": "b"}}}, "must be a number, or a date"),
        ({"where": {"a": {"$gt": True}}}, "must be a number, or a date"),
        ({"where": {"a": {"$gt": 1, "$lt": "2026-01-01"}}}, "both a number and a date"),
        ({"where": {"a": {"$ne": None}}}, "where['a']['$ne'] must be a string"),
        ({"where": {"a": {"$nin": "b"}}}, "must be a list"),
        ({"where": {"a": 1}, "ids": ["b"]}, "or else a filter"),
        ({}, "or else a filter"),
    ],
)
def test_a_bad_filter_is_named(client, arguments, cause):
    with pytest.raises(samesay.InvalidArgumentError, match=re.escape(cause)):
        client.collection("absent").delete(**arguments)


def test_a_search_finds_plain_text_in_any_case_and_script(desk):
    found = {"PIN": "new-pin pin", "%": "bill", "_": "bill", "密": "new-pin", "STRASSE": "bill"}
    found |= {'"привет"\n\\': "bill", "loans": "", '","': "", "oldfees": "", "f_es": "", "\\n": ""}
    assert {text: ids(desk.entries(search=text)) for text in found} == found
    assert desk.count({"team": "cards"}, search="pin") == 1


def test_the_async_client_filters_too(server, desk):
    async def run(where):
        async with samesay.AsyncClient(server.address) as client:
            faq = client.collection(desk.name)
            return [await call(where=where) for call in (faq.entries, faq.count, faq.delete)]

    assert asyncio.run(run({"region": {"$ne": "eu"}})) == [ENTRIES[3:], 1, 1]


def test_the_examples_in_the_docs_run(desk):
    page = (DOCS / "api.md").read_text()
    for title in "Filters", "Editing entries":
        exec(re.search(rf"## {title}\n\n```python\n(.*?)```", page, re.DOTALL)[1], {"faq": desk})
    bill, pin = desk.entries()
    assert (bill, pin.answer, pin.variants) == (ENTRIES[0], "Open Cards.", ["重置密码"])


def test_the_command_counts_lists_and_deletes_by_filter(server, desk):
    def run(*arguments, status=0):
        return run_command(*arguments, status=status, env={"SAMESAY_SERVER": server.address})

    example = re.search("^samesay (collections count.*)", (DOCS / "usage.md").read_text(), re.M)[1]
    arguments = shlex.split(example.replace("faq", desk.name))
    assert run(*arguments).stdout == "2\n"
    delete = "collections", "delete-entries", *arguments[2:]
    assert "delete 2 of the 4" in run(*delete, status=2).stderr
    assert json.loads(run(*delete, "--yes", "--json").stdout) == {"deleted": 2}
    assert run("collections", "entries", desk.name, "--search=FEE").stdout == "[old] fees\n"
    done = run("match", "pin", "--collection", desk.name, '--where={"teir": 1}')
    assert "none" in done.stdout and "key 'teir'" in done.stderr
