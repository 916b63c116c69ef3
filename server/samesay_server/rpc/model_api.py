"""OpenAI's API for embeddings and Cohere's for reranking, as translations onto our own calls."""

import asyncio
from collections.abc import Sequence
from typing import Any

import orjson

from samesay_server import telemetry
from samesay_server.engine import Engine
from samesay_server.models.roles import ROLES
from samesay_server.rpc.access import GRANT
from samesay_server.rpc.tenants import may_use_model, own_models
from samesay_server.scorer import ScoreOptions
from samesay_workers import api_requests, tasks
from samesay_workers.tasks import Embedded

_BYTES_IN_PLACE = 2**17  # reading more would hold up other calls
_BYTES_PER_COST = 2_000
_ITEMS_IN_PLACE = 256
_EMBEDDING = b'{"object":"embedding","index":%d,"embedding":%b,"truncated":%b}'


async def embeddings(engine: Engine, body: bytes) -> bytes:
    request = await _read(engine, api_requests.read_embeddings, body)
    name = request.model or "embedding"
    with own_models(engine, GRANT.get(), {"model": name}):
        items = await engine.scorer.embed(request.texts, ScoreOptions(model=name), request.form)
    if len(items) <= _ITEMS_IN_PLACE:
        return _embeddings_reply(name, items)
    return await asyncio.to_thread(_embeddings_reply, name, items)


async def rerank(engine: Engine, body: bytes) -> bytes:
    request = await _read(engine, api_requests.read_rerank, body)
    name = request.model or "bert"
    with own_models(engine, GRANT.get(), {"model": name}):
        manifest = (await engine.models.named(name, None, "model")).manifest
    options = ScoreOptions("bert" if manifest.kind == "pair" else "embedding", name)
    ranking = await engine.scorer.rank(request.query, request.texts, options)
    results = []
    for index, scored in ranking[: request.top_n or None]:
        # Cohere's scores are from 0 to 1, and a cosine may be below that.
        result: dict[str, Any] = {"index": index, "relevance_score": max(scored.score, 0.0)}
        if request.returns_documents:
            result["document"] = {"text": request.texts[index]}
        results.append(result | {"truncated": scored.truncated})
    cut = sum(scored.truncated for _, scored in ranking)
    warning = f"{cut} of the documents were cut short: the model reads {manifest.max_tokens} tokens"
    return orjson.dumps(
        {
            "id": telemetry.REQUEST_ID.get(),
            "model": name,
            "results": results,
            "usage": {"total_tokens": sum(scored.tokens for _, scored in ranking)},
            "meta": {"warnings": [warning] if cut else []},
        }
    )


async def models(engine: Engine, _: bytes) -> bytes:
    names = {name for name, role in ROLES.items() if role.source}
    names.update(model.name for model in engine.models.describe())
    data = [
        {"id": name, "object": "model", "created": 0, "owned_by": "samesay"}
        for name in sorted(names)
        if may_use_model(GRANT.get(), name)
    ]
    return orjson.dumps({"object": "list", "data": data})


async def _read[T](engine: Engine, read: api_requests.Reader[T], body: bytes) -> T:
    if len(body) <= _BYTES_IN_PLACE:
        return read(body)
    request: T = await engine.pool.call(tasks.ReadRequest(read, body), len(body) / _BYTES_PER_COST)
    return request


def _embeddings_reply(model: str, items: Sequence[Embedded]) -> bytes:
    """Workers have written each vector as JSON, so no float is touched here."""
    data = [
        orjson.Fragment(_EMBEDDING % (index, item.vector, b"true" if item.truncated else b"false"))
        for index, item in enumerate(items)
    ]
    tokens = sum(item.tokens for item in items)
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    return orjson.dumps({"object": "list", "data": data, "model": model, "usage": usage})
