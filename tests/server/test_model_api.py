"""OpenAI's embeddings and Cohere's reranking, through their own clients."""

import base64
import json

import cohere
import httpx2
import numpy as np
import openai
import pytest
import tiktoken
from langchain_openai import OpenAIEmbeddings

from samesay import limits

TEXTS = ["How do I reset my PIN?", "怎么修改密码", "Where is my card?"]
QUERY = "I forgot my PIN"
DOCUMENTS = ["Branches open at nine.", "To reset a forgotten PIN, open the app.", "贷款利率"]


@pytest.fixture(scope="module")
def url(server):
    return server.logged(r"JSON are at (\S+)")


@pytest.fixture(scope="module")
def http(url):
    with httpx2.Client(base_url=url, trust_env=False, timeout=300) as client:
        yield client


@pytest.fixture(scope="module")
def ai(url):
    with openai.OpenAI(base_url=f"{url}/v1", api_key="none", max_retries=0) as client:
        yield client


def test_openais_client_gets_the_vectors_that_grpc_gives_in_each_format(ai, client):
    expected = np.array(client.embed(TEXTS), np.float32)
    for options in ({}, {"encoding_format": "float"}, {"encoding_format": "base64"}):
        reply = ai.embeddings.create(model="embedding", input=TEXTS, user="u", **options)
        vectors = [item.embedding for item in reply.data]
        if isinstance(vectors[0], str):
            vectors = [np.frombuffer(base64.b64decode(vector), "<f4") for vector in vectors]
        np.testing.assert_allclose(vectors, expected, atol=1e-6)
        assert [(item.index, item.object) for item in reply.data] == [
            (index, "embedding") for index in range(3)
        ]
        assert (reply.object, reply.model) == ("list", "embedding")
    (alone,) = ai.embeddings.create(model="embedding", input=TEXTS[1]).data
    np.testing.assert_allclose(alone.embedding, expected[1], atol=1e-6)


def test_usage_counts_the_tokens_that_were_read_and_a_cut_input_says_so(ai, client):
    most = client.get_model("tiny-encoder").max_tokens  # it has a token a letter, and two marks
    for _ in range(2):  # the second time from the cache
        reply = ai.embeddings.create(model="tiny-encoder", input=["abc de", "x" * 99, "abc de"])
        assert reply.usage.prompt_tokens == reply.usage.total_tokens == 7 + most + 7
        assert [item.truncated for item in reply.data] == [False, True, False]


def test_a_large_request_keeps_its_order_and_its_errors(http, client):
    texts = [f"{number} {'-' * 500}" for number in range(300)]
    request = {"model": "tiny-encoder", "input": texts}
    data = http.post("/v1/embeddings", json=request).json()["data"]
    expected = client.embed(texts, "tiny-encoder")
    np.testing.assert_allclose([item["embedding"] for item in data], expected, atol=1e-6)
    refused = http.post("/v1/embeddings", json=request | {"input": [*texts, " "]})
    assert (refused.status_code, refused.json()["message"]) == (400, "input[300] is blank")


def test_openais_client_raises_its_own_errors_with_the_cause(ai):
    for fields, cause in (
        ({"input": [1, 2]}, "token ids"),
        ({"input": [[1, 2]]}, "token ids"),
        ({"dimensions": 64}, "dimensions is not supported"),
        ({"input": []}, "input is empty"),
        ({"input": ""}, "input is blank"),
        ({"input": ["a", 1]}, "input[1] must be a string"),
        ({"input": "a" * 9_000}, "the limit is 8,192"),
        ({"input": ["a"] * 10_001}, "the limit is 10,000"),
        ({"encoding_format": "int8"}, "float, base64"),
        ({"model": "tiny-pair"}, "an encoder is needed"),
    ):
        with pytest.raises(openai.BadRequestError) as failure:
            ai.embeddings.create(**{"model": "embedding", "input": "a"} | fields)
        assert cause in failure.value.body["message"]
        assert failure.value.type == "invalid_request_error" and failure.value.request_id
    with pytest.raises(openai.NotFoundError, match="tiny-encoder") as failure:
        ai.embeddings.create(model="text-embedding-3-small", input="a")
    assert failure.value.code == "model_not_found"
    with pytest.raises(openai.NotFoundError, match="/v1/embeddings"):
        ai.chat.completions.create(model="embedding", messages=[])


def test_langchain_is_told_the_setting_that_it_needs_and_works_with_it(url, client, monkeypatch):
    ranks = {bytes([byte]): byte for byte in range(256)}  # the real table is a download
    encoding = tiktoken.Encoding("bytes", pat_str=".", mergeable_ranks=ranks, special_tokens={})
    monkeypatch.setattr(tiktoken, "encoding_for_model", lambda _: encoding)
    options = {"model": "embedding", "base_url": f"{url}/v1", "api_key": "none"}
    with pytest.raises(openai.BadRequestError, match="check_embedding_ctx_length=False"):
        OpenAIEmbeddings(**options).embed_documents(TEXTS)
    vectors = OpenAIEmbeddings(**options, check_embedding_ctx_length=False).embed_documents(TEXTS)
    np.testing.assert_allclose(vectors, client.embed(TEXTS), atol=1e-6)


@pytest.mark.parametrize("kind", [cohere.Client, cohere.ClientV2])
def test_coheres_clients_get_the_ranking_that_grpc_gives(url, client, kind):
    co = kind(api_key="none", base_url=url)
    expected = client.rank(QUERY, DOCUMENTS, method="bert")
    reply = co.rerank(model="bert", query=QUERY, documents=DOCUMENTS, top_n=2)
    assert [own.index for own in reply.results] == [own.index for own in expected[:2]]
    assert reply.results[0].index == 1 and not reply.meta.warnings
    assert reply.results[0].relevance_score == pytest.approx(expected[0].score)
    cut = co.rerank(model="tiny-pair", query="a", documents=["b", "x" * 99])
    assert {own.index: own.truncated for own in cut.results} == {0: False, 1: True}
    assert "1 of the documents" in cut.meta.warnings[0]
    with pytest.raises(cohere.BadRequestError, match=r"documents\[1\] is blank"):
        co.rerank(model="bert", query=QUERY, documents=["a", ""])
    with pytest.raises(cohere.NotFoundError, match="not registered"):
        co.rerank(model="rerank-v3.5", query=QUERY, documents=["a"])


def test_reranking_takes_what_jina_dify_and_ragflow_send(http):
    request = {"model": "bert", "query": QUERY, "documents": DOCUMENTS}
    dify = http.post("/v1/rerank", json=request | {"top_n": None, "return_documents": True}).json()
    assert [own["document"]["text"] for own in dify["results"]] == [
        DOCUMENTS[own["index"]] for own in dify["results"]
    ]
    ragflow = http.post("/rerank", json=request | {"top_n": 3}).json()["results"]
    assert len(ragflow) == 3 and "document" not in ragflow[0]
    objects = {"query": QUERY, "documents": [{"text": text} for text in DOCUMENTS], "top_n": 9}
    assert http.post("/v1/rerank", json=objects).json()["results"] == ragflow
    assert http.post("/v1/rerank", json=request | {"documents": []}).json()["results"] == []
    tiny = {"model": "tiny-pair", "query": "ab", "documents": ["c", "de"]}
    assert http.post("/v1/rerank", json=tiny).json()["usage"] == {"total_tokens": 6 + 7}


def test_an_encoder_reranks_by_cosine_with_no_score_below_zero(http, client):
    expected = client.rank(QUERY, DOCUMENTS)
    request = {"model": "embedding", "query": QUERY, "documents": DOCUMENTS}
    results = http.post("/v1/rerank", json=request).json()["results"]
    assert [(own["index"], own["relevance_score"]) for own in results] == [
        (own.index, pytest.approx(max(own.score, 0))) for own in expected
    ]


def test_models_are_listed_and_health_is_shown(ai, http):
    assert {"embedding", "bert", "tiny-encoder"} <= {model.id for model in ai.models.list()}
    assert http.get("/health").json() == {"status": "ok"}
    assert http.head("/health").status_code == 200


@pytest.mark.parametrize("path", ["/v1/embeddings", "/v1/rerank"])
def test_a_bad_body_gets_a_short_error_and_another_sites_page_cannot_call(http, path):
    good = {"model": "tiny-encoder", "input": "a", "query": "a", "documents": ["b"]}
    for body in (
        *(b"", b"\xff", b"[]", b"{}", b"[" * 200_000, b'{"input": "\\ud800"}'),
        json.dumps(good | {"model": ["m"]}),
        json.dumps(good | {"input": {}, "documents": "b"}),
        json.dumps(good | {"input": 5, "top_n": -1}),
        json.dumps(good | {"input": [None], "documents": [{"image": "b"}]}),
    ):
        reply = http.post(path, content=body, headers={"content-type": "application/json"})
        assert (reply.status_code, len(reply.json()["error"]["message"]) < 200) == (400, True)
    assert http.post(path, json="a" * limits.MESSAGE_BYTES).status_code == 413
    assert http.post(path, json=good).status_code == 200
    assert http.post(path, json=good, headers={"host": "elsewhere.example"}).status_code == 403
    for headers in ({}, {"content-type": "text/plain; application/json"}):
        assert http.post(path, content=json.dumps(good), headers=headers).status_code == 415
    preflight = http.options(path, headers={"origin": "https://elsewhere.example"})
    assert preflight.status_code == 405 and "access-control-allow-origin" not in preflight.headers
