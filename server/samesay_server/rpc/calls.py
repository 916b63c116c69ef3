"""What every call goes through, over gRPC or HTTP: keys, admission, parsing, errors and logs."""

import asyncio
import logging
import random
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.descriptor_pb2 import MethodOptions
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from samesay import limits, wire
from samesay.errors import (
    DeadlineExceededError,
    Error,
    InvalidArgumentError,
    UnavailableError,
    response_too_large,
)
from samesay_search.tally import SECONDS, TALLY
from samesay_server import telemetry
from samesay_server.engine import Engine
from samesay_server.rpc.access import GRANT, OWNER, Keys
from samesay_server.rpc.admission import Admission, overloaded
from samesay_server.rpc.services import SERVICES, build_services
from samesay_server.rpc.tenants import Tenants
from samesay_workers import tasks
from samesay_workers.errors import NoWorkerError, WorkerError

log = logging.getLogger(__name__)

REQUEST_ID = "x-request-id"

_BULK_BYTES = 4_096
_ALWAYS_BULK = ("TuneCollection", "FindDuplicates", "FindUnanswered")
_JSON_BYTES_IN_PLACE = 4_096  # converting more would hold up other calls
_JSON_BYTES_PER_COST = 100
_PLAIN_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)


class Call:
    """One method of the protos. `GetEntries` is served by its service's `get_entries`."""

    def __init__(self, descriptor: MethodDescriptor) -> None:
        self.name: str = descriptor.name
        self.service: str = descriptor.containing_service.full_name
        self.handler = re.sub(r"(?<!^)(?=[A-Z])", "_", self.name).lower()
        self.request_type = GetMessageClass(descriptor.input_type)
        self.input_name: str = descriptor.input_type.full_name
        self.output_name: str = descriptor.output_type.full_name
        self.is_write = descriptor.GetOptions().idempotency_level != MethodOptions.NO_SIDE_EFFECTS
        self.needs_model = not self.name.startswith(("Get", "List", "Delete"))


CALLS = [Call(method) for service in SERVICES for method in service.DESCRIPTOR.methods]


Translation = Callable[[Engine, bytes], Awaitable[bytes]]
"""Answers a call whose request and reply are in another API's form."""


class Request(NamedTuple):
    read_body: Callable[[], Awaitable[bytes]]  # only for a call that may come in
    is_json: bool
    caller: str
    headers: Mapping[str, Any]
    seconds_left: float | None = None
    is_overdue: bool = False  # it has waited too long in the transport's own queue
    translation: Translation | None = None


class CallError(Exception):
    """An error, with the id under which the log has it."""

    def __init__(self, error: Error, request_id: str) -> None:
        self.error = error
        self.headers = {REQUEST_ID: request_id}
        if error.retry_after is not None:
            self.headers["grpc-retry-pushback-ms"] = str(round(1000 * error.retry_after))


class Calls:
    """Calls that come before the engine is ready wait for it."""

    def __init__(self, log_calls: bool) -> None:
        self._log_calls = log_calls
        self._handlers: dict[str, Callable[[Message], Awaitable[Message | bytes]]] = {}
        self._ready = asyncio.Event()

    def connect(self, engine: Engine) -> None:
        self._engine, self._pool = engine, engine.pool
        self._admission, self._tenants = Admission(engine.pool), Tenants(engine)
        services = {
            own.DESCRIPTOR.full_name: own for own in build_services(engine, self._admission)
        }
        self._handlers = {c.name: getattr(services[c.service], c.handler) for c in CALLS}
        telemetry.IN_FLIGHT.set_function(lambda: self._admission.in_flight)
        self._ready.set()

    @property
    def is_serving(self) -> bool:
        return bool(self._handlers) and self._pool.alive > 0

    async def answer(self, call: Call, request: Request, keys: Keys | None) -> bytes:
        """Raises CallError."""
        start, code = time.perf_counter(), "CANCELLED"
        given = request.headers.get(REQUEST_ID, "")
        request_id = (
            given if given and _PLAIN_ID.fullmatch(given) else f"{random.getrandbits(64):016x}"
        )
        telemetry.REQUEST_ID.set(request_id)
        try:
            authorization = request.headers.get("authorization", "")
            GRANT.set(keys.check(authorization, call.is_write) if keys else OWNER)
            response = await self._run(call, request)
            code = "OK"
            return response
        except Exception as failure:
            # Its traceback would make a cycle with this frame, which keeps the request in memory.
            error = _as_error(failure, call).with_traceback(None)
            code = error.code.name
            raise CallError(error, request_id) from None
        finally:
            seconds = time.perf_counter() - start
            TALLY["calls", call.name, code] += 1
            if code == "OK":
                TALLY.observe("call_seconds", call.name, seconds, SECONDS)
            if self._log_calls or code in ("INTERNAL", "UNAVAILABLE", "FAILED_PRECONDITION"):
                fields = {"call": call.name, "code": code, "ms": round(1000 * seconds, 2)}
                log.info("Call ended", extra={"fields": fields})

    async def _run(self, call: Call, request: Request) -> bytes:
        if not self._handlers:
            await self._ready.wait()
        if request.seconds_left is not None and request.seconds_left <= 0:
            raise DeadlineExceededError("the deadline passed before the call was started")
        if request.is_overdue:
            raise overloaded()
        admission, caller = self._admission, request.caller
        admission.check(caller, False, call.needs_model)
        size = len(body := await admission.read_in_turn(caller, request.read_body))
        is_bulk = size > _BULK_BYTES or call.name in _ALWAYS_BULK
        admission.check(caller, is_bulk, call.needs_model)
        admission.count(caller, 1, size, is_bulk)
        try:
            if request.translation:
                return _within_limit(await request.translation(self._engine, body))
            if request.is_json:
                body = await self._converted(tasks.FromJson(call.input_name, body), wire.from_json)
            body = _within_limit(await self._handle(call, call.request_type.FromString(body)))
            if request.is_json:
                return await self._converted(tasks.ToJson(call.output_name, body), wire.to_json)
            return body
        finally:
            admission.count(caller, -1, size, is_bulk)

    def _handle(self, call: Call, message: Message) -> Awaitable[Message | bytes]:
        handler, grant = self._handlers[call.name], GRANT.get()
        if grant.is_limited:
            return self._tenants.answer(grant, call.name, message, handler)
        return handler(message)

    async def _converted(
        self, task: tasks.FromJson | tasks.ToJson, convert: Callable[[str, bytes], bytes]
    ) -> bytes:
        if len(task.body) <= _JSON_BYTES_IN_PLACE:
            return convert(*task)
        body: bytes = await self._pool.call(task, len(task.body) / _JSON_BYTES_PER_COST)
        return body


def _within_limit(response: Message | bytes) -> bytes:
    body = response if isinstance(response, bytes) else response.SerializeToString()
    if len(body) > limits.RESPONSE_BYTES:
        raise response_too_large()
    return body


def _as_error(failure: Exception, call: Call) -> Error:
    if isinstance(failure, Error):
        return failure
    if isinstance(failure, DecodeError):
        return InvalidArgumentError(
            f"the request is not a valid {call.name}Request; its strings must be UTF-8, "
            f"and metadata may be nested {limits.METADATA_LEVELS} levels"
        )
    if isinstance(failure, NoWorkerError):
        return UnavailableError(str(failure))
    log.error("%s failed", call.name, exc_info=failure)
    if isinstance(failure, WorkerError):
        return Error(str(failure))
    return Error(f"{call.name} failed with {type(failure).__name__}; the server's log has more")
