"""The HTTP side of `model_api`: its paths, its bodies, and errors in OpenAI's shape."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import orjson
from grpc import StatusCode

from samesay import limits
from samesay.errors import Error, InvalidArgumentError, ResourceExhaustedError
from samesay_server.rpc import model_api
from samesay_server.rpc.access import Keys
from samesay_server.rpc.calls import CALLS, CallError, Calls, Request, Translation


class Route(NamedTuple):
    method: str
    call: str  # whose key, admission, metrics and logs it has
    translation: Translation


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


_RERANK = Route("POST", "Rank", model_api.rerank)
ROUTES = {
    "/v1/embeddings": Route("POST", "Embed", model_api.embeddings),
    "/v1/models": Route("GET", "ListModels", model_api.models),
    "/v1/rerank": _RERANK,
    "/v2/rerank": _RERANK,
    "/rerank": _RERANK,  # RAGFlow drops the path of the URL that it is given
}

_CALLS = {call.name: call for call in CALLS}
_JSON = {"content-type": "application/json", "x-content-type-options": "nosniff"}
_STATUSES = {
    StatusCode.INVALID_ARGUMENT: (400, "invalid_request_error", None),
    StatusCode.FAILED_PRECONDITION: (400, "invalid_request_error", None),
    StatusCode.UNAUTHENTICATED: (401, "invalid_request_error", "invalid_api_key"),
    StatusCode.NOT_FOUND: (404, "invalid_request_error", "model_not_found"),
    StatusCode.RESOURCE_EXHAUSTED: (429, "rate_limit_error", "rate_limit_exceeded"),
    StatusCode.UNAVAILABLE: (503, "server_error", None),
}


async def answer(
    calls: Calls, keys: Keys | None, scope: Any, headers: Mapping[str, str], receive: Any
) -> Reply:
    route = ROUTES[scope["path"]]
    if scope["method"] != route.method:
        return _refusal(405, f"use {route.method} for {scope['path']}", {"allow": route.method})
    kind = headers.get("content-type", "").partition(";")[0].strip().lower()
    if route.method == "POST" and kind != "application/json":
        # A browser lets another site's page post any other type without asking us first.
        return _refusal(415, "send the body with `content-type: application/json`")
    caller = "{}:{}".format(*scope["client"]) if scope["client"] else ""
    request = Request(
        lambda: _read_body(receive), True, caller, headers, translation=route.translation
    )
    try:
        return Reply(200, _JSON, await calls.answer(_CALLS[route.call], request, keys))
    except CallError as failure:
        return _failure(failure.error, failure.headers)


def health(calls: Calls) -> Reply:
    if calls.is_serving:
        return Reply(200, _JSON, b'{"status":"ok"}')
    return Reply(503, _JSON, b'{"status":"unavailable"}')


def unknown_path() -> Reply:
    return _refusal(404, "this server has /v1/embeddings, /v1/rerank and /v1/models")


async def _read_body(receive: Any) -> bytes:
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message["body"]
        if len(body) > limits.MESSAGE_BYTES:
            raise ResourceExhaustedError(
                f"the request is over {limits.MESSAGE_BYTES // 2**20} MiB; send fewer texts a call"
            )
        if not message.get("more_body"):
            return bytes(body)
    raise InvalidArgumentError("the caller left before its request was whole")


def _failure(error: Error, headers: dict[str, str]) -> Reply:
    status, kind, code = _STATUSES.get(error.code, (500, "server_error", None))
    if error.retry_after is not None:
        headers = headers | {"retry-after": "1"}
    elif status == 429:  # clients would send it again, and it is too large for any try
        return _refusal(413, str(error), headers)
    return _refusal(status, str(error), headers, kind, code)


def _refusal(
    status: int,
    message: str,
    headers: dict[str, str] | None = None,
    kind: str = "invalid_request_error",
    code: str | None = None,
) -> Reply:
    """OpenAI's clients read `error`, and Cohere's read `message`."""
    error = {"message": message, "type": kind, "param": None, "code": code}
    body = orjson.dumps({"error": error, "message": message})
    return Reply(status, _JSON | (headers or {}), body)
