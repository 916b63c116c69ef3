"""A key that is limited to some collections learns nothing of the others."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import httpx2
import pytest

import samesay
from samesay_server.rpc.access import Grant, Keys
from samesay_server.rpc.calls import CALLS
from support.servers import Server

OWNER, ACME, READER, SMALL = (f"{who}-0123456789abcdef" for who in ("owner", "a", "r", "s"))
KEYS = f"""
write {OWNER}
write {ACME} acme-* 共用
read  {READER}\tacme-faq
write {SMALL} small-*
"""
# The command, with limits that a test can reach: 3 collections a key, and 6 in all.
COMMAND = [
    sys.executable,
    "-c",
    "import samesay.limits, samesay_server.rpc.tenants as tenants, samesay_cli.main as cli\n"
    "samesay.limits.COLLECTIONS, tenants.COLLECTIONS_PER_KEY = 6, 3\n"
    "cli.main()",
]
WITH_COLLECTION = [c for c in CALLS if "collection" in c.request_type.DESCRIPTOR.fields_by_name]


@pytest.fixture(scope="module")
def shared(tmp_path_factory, quick, tiny):
    folder = tmp_path_factory.mktemp("tenants")
    (folder / "keys").write_text(KEYS)
    (folder / "words.txt").write_text("2 2\ncard 1 0\npin 0 1\n")
    models = {"acme-own": tiny["other"], "rival-model": tiny["other"]}
    models["acme-words"] = folder / "words.txt"
    options = [f"--model={name}={source}" for name, source in models.items()]
    options += [*quick, f"--keys={folder}/keys", "--http=127.0.0.1:0"]
    with Server(folder / "data", *options, command=COMMAND, key=OWNER) as server:
        for name in ("acme-faq", "rival-faq"):
            server.client.create_collection(name).upsert([{"id": "a", "text": "my card"}])
        yield server


@pytest.fixture(scope="module")
def acme(shared):
    with samesay.Client(shared.address, key=ACME) as client:
        yield client


@pytest.fixture(scope="module")
def http(shared):
    url, headers = shared.logged(r"JSON are at (\S+)"), {"authorization": f"Bearer {ACME}"}
    with httpx2.Client(base_url=url, headers=headers, trust_env=False, timeout=60) as client:
        yield client


def outcome(server, call, **fields):
    """The status, and the reply or the error's message."""
    with grpc.insecure_channel(server.address) as channel:
        send = channel.unary_unary(f"/{call.service}/{call.name}")
        body = call.request_type(**fields).SerializeToString()
        try:
            return "OK", repr(send(body, metadata=[("authorization", f"Bearer {ACME}")]))
        except grpc.RpcError as failure:
            return failure.code().name, failure.details()


def naming(call, name, **settings):
    is_message = call.request_type.DESCRIPTOR.fields_by_name["collection"].message_type
    return {"collection": {"name": name, **settings} if is_message else name}


@pytest.mark.parametrize("call", WITH_COLLECTION, ids=lambda call: call.name)
def test_anothers_collection_is_refused_exactly_as_one_that_is_absent(shared, http, call):
    status, message = outcome(shared, call, **naming(call, "rival-faq"))
    assert status == "PERMISSION_DENIED"
    for name in ("rival-none", "acme", "ACME-faq", "共用2", ""):
        expected = status, message.replace("rival-faq", name)
        assert outcome(shared, call, **naming(call, name)) == expected
    reply = http.post(f"/{call.service}/{call.name}", json=naming(call, "rival-faq"))
    assert (reply.status_code, reply.json()["message"]) == (403, message)
    assert outcome(shared, call, **naming(call, "acme-no such name"))[0] == "INVALID_ARGUMENT"


def test_of_the_calls_with_no_collection_only_those_on_given_texts_and_lists_are_allowed(shared):
    fields = {"FindSimilarWords": {"model": "acme-words"}}  # the default's take long to make
    outcomes = {
        c.name: outcome(shared, c, **fields.get(c.name, {}))
        for c in CALLS
        if c not in WITH_COLLECTION
    }
    assert {name for name, (status, _) in outcomes.items() if status != "PERMISSION_DENIED"} == {
        *("GetAccess", "ListCollections", "ListModels", "GetModel"),
        *("Embed", "ScorePairs", "Rank", "FindSimilarWords"),
    }
    assert "GetCacheStats" in outcomes and "rival" not in repr(outcomes)


def test_requests_name_collections_and_models_only_in_the_fields_that_are_checked():
    def paths(message, start=""):
        for field in message.fields:
            yield start + field.name
            if field.message_type and field.message_type.full_name.startswith("samesay"):
                yield from paths(field.message_type, f"{start}{field.name}.")

    found = {path for call in CALLS for path in paths(call.request_type.DESCRIPTOR)}
    words = "collection", "model", "encoder"
    assert {p for p in found if any(word in p.rpartition(".")[2] for word in words)} == {
        *("collection", "model", "collection.encoder", "collection.pair_model"),
        *("collection.switch.encoder", "collection.switch.pair_model"),  # output only
    }


def test_a_key_has_its_names_and_prefixes_and_lists_only_those(shared, acme, http):
    made = acme.create_collection("共用", encoder="acme-own")
    made.upsert([{"id": "b", "text": "my pin"}])
    assert made.match("my pin").hits[0].id == "b"
    assert [own.name for own in acme.list_collections()] == ["acme-faq", "共用"]
    assert "rival-faq" in [own.name for own in shared.client.list_collections()]
    acme.delete_collection("共用")
    assert http.post("/samesay.v1.AccessService/GetAccess", json={}).json() == {
        "usesKeys": True,
        "mayWrite": True,
        "names": ["共用"],
        "prefixes": ["acme-"],
    }
    with samesay.Client(shared.address, key=READER) as reader:
        assert reader.collection("acme-faq").count() == 1
        with pytest.raises(samesay.PermissionDeniedError, match="read-only"):
            reader.collection("acme-faq").delete(["a"])
        with pytest.raises(samesay.PermissionDeniedError, match="limited to acme-faq"):
            reader.collection("acme-faq2").count()


def test_anothers_model_is_refused_exactly_as_one_that_is_absent(acme, http):
    faq = acme.collection("acme-faq")
    for use in (
        acme.get_model,
        lambda model: acme.embed(["a"], model),
        lambda model: acme.similar_words(["a"], model),
        lambda model: acme.similarity([("a", "b")], model=model),
        lambda model: acme.rank("a", ["b"], model=model),
        lambda model: acme.create_collection("acme-new", encoder=model),
        lambda model: faq.update(encoder=model),
        lambda model: faq.update(pair_model=model),
        lambda model: faq.match("a", model=model),
        lambda model: faq.match_many(["a"], model=model),
    ):
        messages = set()
        for model in ("rival-model", "rival-none", "acme-none"):
            with pytest.raises(samesay.NotFoundError) as failure:
                use(model)
            messages.add(str(failure.value).replace(model, "", 1))
        (message,) = messages
        assert "acme-own" in message and "rival" not in message
    with pytest.raises(samesay.NotFoundError) as failure:
        acme.embed(["a"], "acme-words")  # its own, and no encoder
    assert "rival" not in str(failure.value)
    request = {"input": "a", "query": "a", "documents": ["b"]}
    for path in ("/v1/embeddings", "/v1/rerank"):
        assert http.post(path, json=request | {"model": "acme-own"}).status_code == 200
        replies = {
            json.dumps(http.post(path, json=request | {"model": model}).json()).replace(model, "")
            for model in ("rival-model", "rival-none", "acme-none")
        }
        assert len(replies) == 1 and "model_not_found" in replies.pop()


def test_lists_of_models_show_no_others_nor_what_they_have_used(acme, http):
    models = {model.name: model for model in acme.list_models()}
    assert {name for name, model in models.items() if model.loaded} == {"acme-own", "acme-words"}
    assert "embedding" in models and "rival-model" not in models
    listed = http.get("/v1/models").text
    assert "acme-own" in listed and "rival" not in listed


def test_a_key_cannot_fill_the_server_and_a_full_one_says_no_more(shared, acme, http):
    def create(client, name):
        try:
            return client.create_collection(name).name
        except samesay.ResourceExhaustedError as error:
            return str(error)

    with samesay.Client(shared.address, key=SMALL) as small, ThreadPoolExecutor(5) as threads:
        outcomes = list(threads.map(lambda n: create(small, f"small-{n}"), range(5)))
        made = [own.name for own in small.list_collections()]
    (refusal,) = set(outcomes) - set(made)
    assert len(made) == 3
    sheet, key = {"collection": "small-sheet"}, {"authorization": f"Bearer {SMALL}"}
    assert (
        refusal in http.post("/samesay.v1.SheetService/ImportSheet", json=sheet, headers=key).text
    )
    assert create(acme, "acme-last") == "acme-last"
    assert create(acme, "acme-more") == refusal
    for name in (*made, "acme-last"):
        shared.client.delete_collection(name)


def test_a_key_file_is_read_strictly_and_no_error_shows_a_key(tmp_path):
    file = tmp_path / "keys"
    file.write_text(f"read {ACME}\nwrite {ACME}\n")
    assert Keys.read(file).check(f"Bearer {ACME}", True) == Grant(may_write=True)
    for text in (
        f"write {ACME} *",
        f"write {ACME} a*b",
        f"write {ACME} a,b",
        f"write {ACME} # the help desk",
        f"write acme-* {ACME}",
        f"write {ACME} acme-*\nread {ACME}",
    ):
        file.write_text(text)
        with pytest.raises(samesay.InvalidArgumentError, match=r"line \d") as failure:
            Keys.read(file)
        assert ACME not in str(failure.value)
