"""Seeded fuzzing: whatever comes in, what comes out is a result or a clear error."""

import contextlib
import gzip
import json
import random
import shutil

import grpc
import pytest
from google.protobuf import json_format
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

import samesay
from samesay_files.dumps import Dump, read_dump
from samesay_files.entries import read_entries
from samesay_files.labelled import read_pairs, read_queries
from samesay_files.results import write_results
from samesay_models.bundle import MANIFEST, Bundle
from samesay_models.errors import BundleError
from samesay_server.rpc.calls import CALLS
from support.filters import FILTERS, METADATA, passes
from support.servers import SAMPLE, Server

CLEAR = {"OK", "INVALID_ARGUMENT", "NOT_FOUND", "ALREADY_EXISTS", "FAILED_PRECONDITION"}
WORDS = st.sampled_from(
    ["c", "a b", "", "auto", "bm25", "sotm", "bert", "embedding", "en", "terms"]
)
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=6,
)


def messages(descriptor):
    if descriptor.name == "Struct":
        return st.dictionaries(st.text(max_size=2), JSON, max_size=2)
    if descriptor.name == "FieldMask":
        return st.sampled_from(["terms", "precision,synonyms", "encoder", "tuned", "x", ""])
    if descriptor.name == "Timestamp":
        return st.sampled_from([f"{year}-12-31T23:59:59Z" for year in ("0001", "2020", "9999")])
    usual = {
        f.name: st.just("c")
        for f in descriptor.fields
        if f.name in ("collection", "name") and not f.message_type
    }
    return st.fixed_dictionaries(
        usual, optional={f.name: values(f) for f in descriptor.fields if f.name not in usual}
    )


def values(field):
    if field.message_type and field.message_type.GetOptions().map_entry:
        return st.dictionaries(WORDS, WORDS, max_size=2)
    plain = {
        field.CPPTYPE_STRING: WORDS | st.text(max_size=12),
        field.CPPTYPE_BOOL: st.booleans(),
        field.CPPTYPE_DOUBLE: st.sampled_from([0.9, -1, 2, "NaN", "Infinity"]),
    }
    if field.type == field.TYPE_BYTES:
        return st.sampled_from(["", "dGV4dAph", "UEsDBA=="])  # as JSON has them
    one = (
        messages(field.message_type)
        if field.message_type
        else plain.get(field.cpp_type, st.sampled_from([-1, 1, 3, 2**31 - 1]))
    )
    return st.lists(one, max_size=3) if field.is_repeated else one


def mutated(content, chance):
    start = chance.randrange(len(content) + 1)
    piece = chance.choice([b"", b'"', b",", b"\n", b"\t", b"\0", b"{", b"9", chance.randbytes(2)])
    return content[:start] + piece + content[start + chance.choice([0, 1, 5, len(content)]) :]


@pytest.fixture(scope="module")
def own_server(tmp_path_factory, quick):
    with Server(tmp_path_factory.mktemp("fuzzed") / "data", *quick) as server:
        yield server


@pytest.mark.parametrize(
    "call", [c for c in CALLS if c.name != "FindSimilarWords"], ids=lambda c: c.name
)
def test_no_request_gets_an_internal_error(own_server, call):
    with contextlib.suppress(samesay.AlreadyExistsError):
        own_server.client.create_collection("c")
    own_server.client.collection("c").upsert([{"id": "a b", "text": "a b", "variants": ["c"]}])

    @settings(max_examples=40, suppress_health_check=list(HealthCheck))
    @given(messages(call.request_type.DESCRIPTOR), st.integers(0, 99))
    def check(fields, seed):
        body = json_format.ParseDict(fields, call.request_type()).SerializeToString()
        for sent in (body, mutated(body, random.Random(seed))):
            reply = channel.unary_unary(f"/{call.service}/{call.name}").future(sent, timeout=120)
            assert reply.code().name in CLEAR, reply.details()

    with grpc.insecure_channel(own_server.address) as channel:
        check()


def test_no_file_gets_anything_but_entries_or_a_message(tmp_path):
    rows = [{"text": "a, b", "relevant": "1", "answer": "问题"}] * 3
    write_results(tmp_path / "f.xlsx", list(rows[0]), rows)
    entry, label = (
        samesay.Entry("a", "b", ["c"], "d", {"e": 1}),
        samesay.Feedback("f", "right", "a"),
    )
    dump = Dump("en", {"terms": ["a"]}, "{}", [entry], [label])
    seeds = {
        "f.csv": SAMPLE.read_bytes()[:400],
        "f.tsv": b"a\tb\t1\nc\td\t0\n",
        "f.txt": "一个问题\n另一个问题？\n".encode("gbk"),
        "f.json": json.dumps({"faq": rows}).encode(),
        "f.jsonl": "".join(dump.lines()).encode(),
        "f.csv.gz": gzip.compress(b"text\na\n"),
        "f.xlsx": (tmp_path / "f.xlsx").read_bytes(),
    }
    chance, outcomes = random.Random(0), set()
    for name, content in list(seeds.items()) * 60:
        (tmp_path / name).write_bytes(mutated(mutated(content, chance), chance))
        for read in (read_entries, read_queries, read_pairs, read_dump):
            try:
                outcomes.add(bool(read(tmp_path / name)))
            except samesay.InvalidArgumentError as error:
                outcomes.add(name in str(error) or error)
    assert outcomes == {True, False}


def test_a_changed_bundle_is_refused_or_is_as_good(tmp_path, tiny):
    folder, chance = shutil.copytree(tiny["pair"], tmp_path / "bundle"), random.Random(0)
    for file in sorted(folder.iterdir()) * 40:
        content = file.read_bytes()
        file.write_bytes(changed := mutated(content, chance))
        with contextlib.suppress(BundleError):
            Bundle.open(folder)
            assert changed == content or file.name == MANIFEST
        file.write_bytes(content)


def test_a_collection_behaves_as_a_dictionary(own_server):
    ids, texts = (
        st.sampled_from("abcde"),
        st.lists(st.sampled_from(["pay", "bill", "card", "密码"]), min_size=1, max_size=3).map(
            " ".join
        ),
    )
    entries = st.builds(
        samesay.Entry,
        ids,
        texts,
        st.lists(texts, max_size=2),
        texts,
        st.builds(dict, METADATA, n=st.integers(0, 1)),
    )
    client = own_server.client

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.faq, self.truth = client.create_collection("machine"), {}

        def teardown(self):
            client.delete_collection("machine")

        @rule(batch=st.lists(entries, max_size=3, unique_by=lambda entry: entry.id))
        def upsert(self, batch):
            self.faq.upsert(batch)
            self.truth |= {entry.id: entry for entry in batch}

        @rule(gone=st.sets(ids))
        def delete(self, gone):
            assert self.faq.delete(gone) == sum(bool(self.truth.pop(own, None)) for own in gone)

        def passing(self, where):
            return [e for _, e in sorted(self.truth.items()) if passes(e.metadata, where)]

        @rule(where=FILTERS)
        def filter(self, where):
            passing, result = self.passing(where), self.faq.match("bill", 9, where=where)
            assert self.faq.entries(where=where) == passing
            assert self.faq.count(where=where) == len(passing)
            assert sorted(hit.id for hit in result.hits) == [entry.id for entry in passing]
            assert bool(result.note) == (not passing)

        @rule(where=FILTERS)
        def delete_by_filter(self, where):
            gone = [self.truth.pop(entry.id) for entry in self.passing(where)]
            assert self.faq.delete(where=where) == len(gone)

        @rule(terms=st.lists(st.just("other words"), max_size=1))
        def change_terms(self, terms):
            self.faq.update(terms=terms)

        @invariant()
        def agrees(self):
            assert self.faq.entries() == sorted(self.truth.values(), key=lambda entry: entry.id)
            hits = self.faq.match("bill", 9, where={"n": 1}).hits
            assert {hit.id: hit.answer for hit in hits} == {
                e.id: e.answer for e in self.truth.values() if e.metadata["n"]
            }
            holding = {
                e.id for e in self.truth.values() if "card" in " ".join([e.text, *e.variants])
            }
            assert {hit.id for hit in self.faq.match("card", 9, "bm25").hits} == holding

    run_state_machine_as_test(Machine, settings=settings(max_examples=15, stateful_step_count=15))
