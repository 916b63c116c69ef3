"""The contract, as a caller with only the generated stubs meets it."""

import os
import re
import subprocess
import sys

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from samesay.v1 import index_pb2, match_pb2, match_pb2_grpc, similarity_pb2
from support.servers import ROOT

INVALID, NOT_FOUND = grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.NOT_FOUND
GOOD = {"id": "new", "text": "fine"}


@pytest.fixture
def channel(server):
    with grpc.insecure_channel(server.address) as opened:
        yield opened


def test_the_stubs_are_not_stale(tmp_path):
    environment = os.environ | {"PYTHON": sys.executable}
    subprocess.run([ROOT / "scripts/stubs", tmp_path], check=True, env=environment)

    def stubs(root):
        return {file.name: file.read_text() for file in root.glob("samesay/v1/*_pb2*")}

    assert stubs(tmp_path) == stubs(ROOT / "clients/python") != {}, "run scripts/stubs"


def test_a_stub_needs_only_a_collection_and_a_text(channel, faq):
    request = match_pb2.MatchRequest(collection="sample", text="how can I reset my PIN")
    result = match_pb2_grpc.MatchServiceStub(channel).Match(request).result
    assert result.decision == match_pb2.DECISION_MATCH
    assert (len(result.hits), result.hits[0].id) == (5, "pin")
    assert result.hits[0].metadata["team"] == "cards"


def test_reflection_names_the_services_and_each_is_healthy(channel):
    database = ProtoReflectionDescriptorDatabase(channel)
    ours = {name for name in database.get_services() if name.startswith("samesay.")}
    protos = "".join(file.read_text() for file in ROOT.glob("protos/samesay/v1/*.proto"))
    assert ours == {f"samesay.v1.{name}" for name in re.findall(r"^service (\w+)", protos, re.M)}
    assert database.FindFileContainingSymbol("samesay.v1.Hit").name == "samesay/v1/match.proto"
    for service in ("", *ours):
        reply = health_pb2_grpc.HealthStub(channel).Check(
            health_pb2.HealthCheckRequest(service=service)
        )
        assert reply.status == health_pb2.HealthCheckResponse.SERVING


def match(**fields):
    return match_pb2.MatchRequest(**{"collection": "sample", "text": "card"} | fields)


def upsert(*entries):
    return index_pb2.UpsertEntriesRequest(collection="sample", entries=[GOOD, *entries])


def create(**fields):
    return index_pb2.CreateCollectionRequest(collection={"name": "never"} | fields)


def nested(levels):
    return {"a": nested(levels - 1)} if levels else 1


BAD_REQUESTS = [
    (match(text=""), INVALID, "text is blank"),
    (match(text=" \u200b\u3000\n"), INVALID, "text is blank"),
    (match(text="a\0b"), INVALID, "text has a NUL"),
    (match(text="x" * 9120), INVALID, "text is 9,120 characters; the limit is 8,192"),
    (match(collection="absent"), NOT_FOUND, "collection 'absent'"),
    (match(collection="../x"), INVALID, "collection is '../x'"),
    (match(method="magic" * 9999), INVALID, "method is 'magic"),
    (match(method="sotm", model="/etc"), NOT_FOUND, "model '/etc' is not registered"),
    (match(method="sotm", model="tiny-encoder"), INVALID, "model 'tiny-encoder' is an encoder"),
    (match(method="bm25", model="tiny-pair"), INVALID, "model is not for"),
    (match(top_k=-1), INVALID, "top_k is -1"),
    (match(top_k=1001), INVALID, "top_k is 1001"),
    (match(where={"team": {"$not": "x"}}), INVALID, "where['team']"),
    (match(where={"team": None}), INVALID, "where['team']"),
    (match_pb2.BatchMatchRequest(collection="sample", texts=["a", " "]), INVALID, "texts[1]"),
    (match_pb2.BatchMatchRequest(collection="sample", texts=["a"] * 10_001), INVALID, "10,000"),
    (upsert({"id": "b"}), INVALID, "entries[1].text is blank"),
    (upsert({"text": "b"}), INVALID, "entries[1].id is blank"),
    (upsert(GOOD), INVALID, "entries[1].id repeats entries[0].id"),
    (upsert({"id": "b", "text": "b", "variants": ["c", ""]}), INVALID, "entries[1].variants[1]"),
    (upsert({"id": "b", "text": "b", "metadata": nested(9)}), INVALID, "past 8 levels"),
    (upsert({"id": "b", "text": "b", "metadata": {"a": float("nan")}}), INVALID, "metadata['a']"),
    (create(name="sample"), grpc.StatusCode.ALREADY_EXISTS, "'sample' already exists"),
    (create(language="zh"), INVALID, "language is 'zh'"),
    (create(encoder="absent"), NOT_FOUND, "encoder 'absent'"),
    (create(pair_model="tiny-encoder"), INVALID, "pair_model 'tiny-encoder'"),
    (index_pb2.DeleteCollectionRequest(collection="absent"), NOT_FOUND, "'absent'"),
    (index_pb2.GetEntriesRequest(collection="absent", ids=["a"]), NOT_FOUND, "'absent'"),
    (
        index_pb2.UpdateCollectionRequest(
            collection={"name": "sample"}, update_mask={"paths": ["language"]}
        ),
        INVALID,
        "update_mask is 'language'",
    ),
    (similarity_pb2.ScorePairsRequest(pairs=[{"a": "x"}]), INVALID, "pairs[0].b is blank"),
    (similarity_pb2.ScorePairsRequest(method="bm25"), INVALID, "method is 'bm25'"),
    (similarity_pb2.ScorePairsRequest(method="ssf", strategy="x"), INVALID, "strategy is 'x'"),
    (similarity_pb2.ScorePairsRequest(weights="idf"), INVALID, "for the method ssf"),
    (similarity_pb2.RankRequest(query="a", texts=["a"], document="a"), INVALID, "not both"),
    (similarity_pb2.RankRequest(query="a", document="好。" * 10_001), INVALID, "10,000 sentences"),
    (
        similarity_pb2.RankRequest(query="a", document="a" * 1_000_001),
        INVALID,
        "document is 1,000,001",
    ),
    (similarity_pb2.RankRequest(texts=["a"]), INVALID, "query is blank"),
]


@pytest.mark.parametrize(
    ("message", "code", "cause"), BAD_REQUESTS, ids=[cause for _, _, cause in BAD_REQUESTS]
)
def test_bad_input_gets_its_status_and_changes_nothing(client, faq, channel, message, code, cause):
    before = client.list_collections()
    with pytest.raises(grpc.RpcError) as failure:
        name, service = type(message).__name__.removesuffix("Request"), message.DESCRIPTOR.file
        (service,) = service.services_by_name.values()
        channel.unary_unary(f"/{service.full_name}/{name}")(message.SerializeToString())
    assert failure.value.code() == code
    assert cause in failure.value.details()
    assert len(failure.value.details()) < 300
    assert client.list_collections() == before


def test_a_lone_surrogate_on_the_wire_is_an_invalid_argument(channel):
    body = match(text="abc").SerializeToString().replace(b"abc", b"\xed\xa0\x80")
    with pytest.raises(grpc.RpcError) as failure:
        channel.unary_unary("/samesay.v1.MatchService/Match")(body)
    assert failure.value.code() == INVALID
    assert "UTF-8" in failure.value.details()
