import json
import re
import ssl
import threading
import urllib.error
import urllib.request

import grpc
import httpx2
import pytest
import trustme

import samesay
import samesay_server
from samesay_server.rpc.calls import CALLS
from support.servers import Server, run_command

READ, WRITE = "reader-0123456789", "writer-0123456789"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory, quick):
    folder, authority = tmp_path_factory.mktemp("guarded"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(folder / "cert.pem")
    issued.private_key_pem.write_to_path(folder / "key.pem")
    (folder / "keys").write_text(f"# the help desk\nread {READ}\r\n\nwrite {WRITE}\n")
    options = [f"--tls-{name}={folder}/{name}.pem" for name in ("cert", "key")]
    options += [f"--keys={folder}/keys", "--http=127.0.0.1:0", "--log-format=json", "--log-calls"]
    with Server(folder / "data", *quick, *options, key=WRITE, tls=folder / "ca.pem") as server:
        server.ca = folder / "ca.pem"
        server.client.create_collection("c").upsert([{"id": "a", "text": "confidential card"}])
        yield server


def post(server, method, body, context=None, **headers):
    url = f"{server.logged(r'JSON are at ([a-z]+://[0-9.:]+)')}/samesay.v1.{method}"
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    request = urllib.request.Request(url, body, {"content-type": "application/json", **headers})
    try:
        with urllib.request.urlopen(request, context=context) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def test_a_key_is_needed_and_a_read_key_changes_nothing(guarded):
    for key in ("", "wrong", READ[:-1]):
        client = samesay.Client(guarded.address, key=key, tls=guarded.ca)
        with client, pytest.raises(samesay.UnauthenticatedError):
            client.list_collections()
    with samesay.Client(guarded.address, key=READ, tls=guarded.ca) as client:
        assert client.collection("c").match("card").hits
        with pytest.raises(samesay.PermissionDeniedError):
            client.collection("c").delete(["a"])
    plaintext = samesay.Client(guarded.address, key=WRITE)
    with plaintext, pytest.raises(samesay.UnavailableError):
        plaintext.list_collections()
    with samesay_server.open(guarded.data) as owner:  # whoever can open the folder needs none
        assert owner.collection("c").count() == 1


def test_a_call_with_no_key_is_refused_before_its_body_comes(guarded):
    trusted, refused = grpc.ssl_channel_credentials(guarded.ca.read_bytes()), threading.Event()
    with grpc.secure_channel(guarded.address, trusted) as channel:
        call = channel.stream_unary("/samesay.v1.IndexService/UpsertEntries")
        with pytest.raises(grpc.RpcError) as failure:
            call(iter(refused.wait, True), timeout=60)
        refused.set()
    assert failure.value.code() == grpc.StatusCode.UNAUTHENTICATED
    trust, promised = ssl.create_default_context(cafile=guarded.ca), {"content-length": "1000000"}
    assert post(guarded, "IndexService/UpsertEntries", b"{", trust, **promised)[0] == 401


def test_a_large_refused_body_gets_its_error_and_no_reset(guarded):
    trust, call = ssl.create_default_context(cafile=guarded.ca), "IndexService/UpsertEntries"
    assert post(guarded, call, b" " * 8_000_000, trust)[0] == 401
    status, reply = post(guarded, call, b" " * 25_000_000, trust, authorization=f"Bearer {WRITE}")
    assert status == 429 and str(samesay.limits.MESSAGE_BYTES) in reply


def test_a_read_key_has_exactly_the_calls_that_only_read_and_show_no_customers_words():
    reading = (
        "Get",
        "List",
        "Count",
        "Find",
        "Match",
        "BatchMatch",
        "Score",
        "Rank",
        "Embed",
        "Download",
    )
    for call in CALLS:
        is_private = call.service.endswith("FeedbackService")
        assert call.is_write == (is_private or not call.name.startswith(reading)), call.name


def test_http_and_the_command_use_the_same_keys(guarded):
    trust, request = ssl.create_default_context(cafile=guarded.ca), {"collection": "c"}
    bearer = {"authorization": f"Bearer {READ}"}
    assert post(guarded, "IndexService/GetCollection", request, trust)[0] == 401
    assert post(guarded, "IndexService/GetCollection", request, trust, **bearer)[0] == 200
    assert post(guarded, "IndexService/DeleteCollection", request, trust, **bearer)[0] == 403
    env = {"SAMESAY_SERVER": guarded.address, "SAMESAY_TLS": str(guarded.ca)}
    assert "API key" in run_command("collections", "list", env=env, status=4).stderr
    assert (
        "multilingual" in run_command("collections", "list", env=env | {"SAMESAY_KEY": READ}).stdout
    )


def test_the_model_apis_use_the_same_keys_and_health_needs_none(guarded):
    trust, url = ssl.create_default_context(cafile=guarded.ca), guarded.logged(r'at (https[^"]+)')
    request = {"input": "a", "query": "a", "documents": ["b"]}
    with httpx2.Client(base_url=url, verify=trust, trust_env=False, timeout=60) as http:
        assert http.get("/health").status_code == 200
        for method, path in (("POST", "embeddings"), ("POST", "rerank"), ("GET", "models")):
            for key, status in (("wrong", 401), (READ, 200)):
                headers = {"authorization": f"Bearer {key}"}
                reply = http.request(method, f"/v1/{path}", json=request, headers=headers)
                assert (reply.status_code, "invalid_api_key" in reply.text) == (status, key != READ)


def test_a_caller_can_ask_what_it_may_do(guarded, server):
    trust, call = ssl.create_default_context(cafile=guarded.ca), "AccessService/GetAccess"
    everything = {"usesKeys": True, "mayWrite": True, "names": [], "prefixes": []}
    assert post(guarded, call, {}, trust)[0] == 401
    assert post(guarded, call, {}, trust, authorization=f"Bearer {WRITE}")[1] == everything
    assert not post(guarded, call, {}, trust, authorization=f"Bearer {READ}")[1]["mayWrite"]
    assert post(server, call, {})[1] == everything | {"usesKeys": False}


def test_logs_are_json_with_a_request_id_and_hold_no_text_or_key(guarded):
    trust = ssl.create_default_context(cafile=guarded.ca)
    headers = {"authorization": f"Bearer {READ}", "x-request-id": "ticket-7"}
    post(
        guarded, "MatchService/Match", {"collection": "c", "text": "confidential"}, trust, **headers
    )
    with pytest.raises(samesay.InvalidArgumentError):
        guarded.client.collection("c").match("a", method="confidential")
    log = guarded.log.read_text()
    lines = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    assert any(
        own.items() >= {"request_id": "ticket-7", "call": "Match", "code": "OK"}.items()
        for own in lines
    )
    assert "confidential" not in log and "0123456789" not in log


def test_json_gives_what_grpc_does_and_the_same_errors(server, faq):
    status, reply = post(
        server, "MatchService/Match", {"collection": "sample", "text": "贷款提前还"}
    )
    expected = faq.match("贷款提前还").hits
    assert status == 200
    assert [(hit["id"], hit["score"]) for hit in reply["result"]["hits"]] == [
        (h.id, h.score) for h in expected
    ]
    for body, code, cause in (
        ({"collection": "absent", "text": "a"}, 404, "does not exist"),
        ({"collection": "sample", "text": "a" * 9_000}, 400, "the limit is 8,192"),
        ({"collection": "sample", "txet": "a"}, 400, "txet"),
        (b'{"text": "\\ud800"}', 400, "MatchRequest"),
        (b"[" * 100_000, 400, "MatchRequest"),
        (b"\xff", 400, "MatchRequest"),
    ):
        status, reply = post(server, "MatchService/Match", body)
        assert (status, cause in reply, len(reply) < 400) == (code, True, True), reply


def test_with_no_keys_another_sites_page_cannot_call(server):
    assert post(server, "IndexService/ListCollections", {}, host="elsewhere.example")[0] == 403
    assert (
        post(server, "IndexService/ListCollections", {}, **{"content-type": "text/plain"})[0] == 415
    )


def test_metrics_cover_calls_stages_queues_batches_caches_decisions_and_restarts(server, faq):
    for _ in range(2):
        faq.match("a question that is only for metrics")
    shown = server.metrics()
    for name in (
        'calls_total{call="Match",code="OK"}',
        'call_seconds_count{call="Match"}',
        'stage_seconds_count{stage="recall"}',
        "batch_size_count",
        'cache_lookups_total{kind="result",outcome="memory_hits"}',
        'decisions_total{decision="none"}',
    ):
        assert float(re.search(rf"^samesay_{re.escape(name)} (.+)", shown, re.M)[1]) > 0
    assert "samesay_queue_seconds{" in shown and "samesay_worker_restarts_total " in shown
