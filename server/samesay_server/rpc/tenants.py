"""Keeps a limited key to its own collections and models.

A call is refused unless its request's `collection` is the key's, or it is listed here. Whether
another's collection or model exists is never looked up, so no refusal can tell.
"""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from samesay import limits
from samesay.checks import quote
from samesay.errors import PermissionDeniedError, ResourceExhaustedError
from samesay.v1 import index_pb2, similarity_pb2
from samesay_server.engine import Engine
from samesay_server.models.registry import UnknownModelError
from samesay_server.models.roles import ROLES
from samesay_server.rpc.access import Grant

Handler = Callable[[Any], Awaitable[Any]]

COLLECTIONS_PER_KEY = 1_000  # or one key could fill the server, and so count the others' too

_CALLS_WITH_NO_COLLECTION = frozenset(
    (
        "GetAccess",
        "ListCollections",
        "ListModels",
        "GetModel",
        "Embed",
        "ScorePairs",
        "Rank",
        "FindSimilarWords",
    )
)
_CALLS_THAT_CREATE = ("CreateCollection", "ImportSheet")
_NO_ROOM = "there is no room for another collection; delete one, or ask the server's operator"
_MODEL_FIELDS = ("model", "encoder", "pair_model")
_SHARED_MODELS = {"ssf", *ROLES, *(Path(role.source).name for role in ROLES.values())}


class Tenants:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._turns_to_create = defaultdict[Grant, asyncio.Lock](asyncio.Lock)

    async def answer(self, grant: Grant, call: str, request: Any, handler: Handler) -> Any:
        """The handler's response, with nothing in it that belongs to others."""
        name = "" if call in _CALLS_WITH_NO_COLLECTION else _own_collection(grant, call, request)
        with own_models(self._engine, grant, _named_models(request)):
            if call in _CALLS_THAT_CREATE:
                return await self._create(grant, name, lambda: handler(request))
            response = await handler(request)
        if call == "ListCollections":
            own = [each for each in response.collections if grant.covers(each.name)]
            return index_pb2.ListCollectionsResponse(collections=own)
        if call == "ListModels":
            # Whether a shared model is loaded would tell what others have used.
            models = [
                model if grant.covers(model.name) else similarity_pb2.Model(name=model.name)
                for model in response.models
                if may_use_model(grant, model.name)
            ]
            return similarity_pb2.ListModelsResponse(models=models)
        return response

    async def _create(self, grant: Grant, name: str, run: Callable[[], Awaitable[Any]]) -> Any:
        """Runs a call that makes the collection if it is new."""
        async with self._turns_to_create[grant]:
            heads = await self._engine.catalog.describe_all()
            own = {head.name for head in heads if grant.covers(head.name)}
            if name not in own:
                if len(own) >= COLLECTIONS_PER_KEY:
                    raise ResourceExhaustedError(_NO_ROOM)
                try:
                    return await run()
                except ResourceExhaustedError as error:
                    if f"{limits.COLLECTIONS:,} collections" in str(error):
                        raise ResourceExhaustedError(_NO_ROOM) from None
                    raise
        return await run()


def may_use_model(grant: Grant, name: str) -> bool:
    return name in _SHARED_MODELS or grant.covers(name)


@contextmanager
def own_models(engine: Engine, grant: Grant, named: Mapping[str, str]) -> Iterator[None]:
    """Refuses another's model exactly as one that is not registered. `named` is by field."""
    try:
        for field, name in named.items():
            if not may_use_model(grant, name):
                raise UnknownModelError(field, name, ())
        yield
    except UnknownModelError as error:
        if not grant.is_limited:
            raise
        usable = [own.name for own in engine.models.describe() if may_use_model(grant, own.name)]
        raise UnknownModelError(error.field, error.name, usable) from None


def _own_collection(grant: Grant, call: str, request: Any) -> str:
    given = getattr(request, "collection", None)
    name = getattr(given, "name", given)
    if not (isinstance(name, str) and grant.covers(name)):
        what = f"use the collection {quote(name)}" if isinstance(name, str) else f"call {call}"
        own = ", ".join((*grant.names, *(f"{prefix}*" for prefix in grant.prefixes)))
        # gRPC drops a status whose message is very long.
        raise PermissionDeniedError(f"this API key may not {what}; it is limited to {own[:300]}")
    return name


def _named_models(request: Any) -> dict[str, str]:
    """An update reads only the fields in its mask."""
    mask = getattr(request, "update_mask", None)
    return {
        field: name
        for holder in (request, getattr(request, "collection", None))
        for field in _MODEL_FIELDS
        if (name := getattr(holder, field, "")) and (mask is None or field in mask.paths)
    }
