"""Reads requests in OpenAI's and Cohere's JSON. The front reads small ones, and a worker the rest.

Fields that we don't know are passed over, since each tool adds its own. Null means absent.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import orjson

from samesay import checks, limits
from samesay.errors import InvalidArgumentError

type Reader[T] = Callable[[bytes], T]

_FORMS = ("float", "base64")


class EmbeddingsRequest(NamedTuple):
    model: str
    texts: list[str]
    form: Literal["float", "base64"]


class RerankRequest(NamedTuple):
    model: str
    query: str
    texts: list[str]
    top_n: int  # 0 means all
    returns_documents: bool


def read_embeddings(body: bytes) -> EmbeddingsRequest:
    fields = _fields(body, "input")
    if "dimensions" in fields:
        raise InvalidArgumentError(
            "dimensions is not supported, since these models' vectors can't be shortened; "
            "leave it out"
        )
    form = checks.check_choice(_name(fields, "encoding_format"), "encoding_format", _FORMS)
    match fields["input"]:
        case str(text):
            texts = [checks.check_text(text, "input")]
        case []:
            raise InvalidArgumentError("input is empty; give a string or a list of strings")
        case [int() | [int(), *_], *_]:
            raise InvalidArgumentError(
                "input has token ids, which are another model's; send the text itself. "
                "In LangChain, set check_embedding_ctx_length=False on OpenAIEmbeddings"
            )
        case given:
            texts = checks.check_each(given, "input", checks.check_text, limits.BATCH_ITEMS)
    return EmbeddingsRequest(
        _name(fields, "model"), texts, "float" if form == "float" else "base64"
    )


def read_rerank(body: bytes) -> RerankRequest:
    fields = _fields(body, "query", "documents")
    if fields.get("rank_fields", ["text"]) != ["text"]:
        raise InvalidArgumentError("rank_fields is not supported; send each document as a string")
    if not isinstance(returns_documents := fields.get("return_documents", False), bool):
        raise InvalidArgumentError("return_documents must be true or false")
    return RerankRequest(
        _name(fields, "model"),
        checks.check_text(fields["query"], "query"),
        checks.check_each(fields["documents"], "documents", _document, limits.BATCH_ITEMS),
        checks.check_count(fields.get("top_n", 0), "top_n", 0, 2**31 - 1),
        returns_documents,
    )


def _fields(body: bytes, *required: str) -> dict[str, Any]:
    try:
        given = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise InvalidArgumentError(f"the body is not JSON: {error}") from None
    if not isinstance(given, dict):
        raise InvalidArgumentError("the body must be a JSON object")
    fields = {name: value for name, value in given.items() if value is not None}
    for name in required:
        if name not in fields:
            raise InvalidArgumentError(f"{name} is missing")
    return fields


def _name(fields: dict[str, Any], field: str) -> str:
    return checks.check_string(fields.get(field, ""), field, limits.ID_CHARACTERS)


def _document(value: object, field: str) -> str:
    if isinstance(value, dict):
        return checks.check_text(value.get("text"), f"{field}.text")
    return checks.check_text(value, field)
