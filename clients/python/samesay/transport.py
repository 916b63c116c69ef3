"""Runs an operation over a blocking or an asyncio channel.

An operation is a generator that yields requests and is sent their responses. So each is written
once, in operations.py, and serves both clients.
"""

import asyncio
import functools
import ipaddress
import os
import re
import time
from collections.abc import Callable, Coroutine, Generator
from pathlib import Path
from typing import Any, Concatenate, NamedTuple, Protocol, TypedDict

import grpc
from google.protobuf.message import Message

from samesay import limits
from samesay.errors import Error, InvalidArgumentError, error_for
from samesay.retrying import Attempts, is_lost_connection, is_overload, retry_hint
from samesay.v1 import (
    access_pb2_grpc,
    feedback_pb2_grpc,
    index_pb2_grpc,
    match_pb2_grpc,
    similarity_pb2_grpc,
)


class Pause(NamedTuple):
    seconds: float
    is_for_overload: bool = False


type Steps[T] = Generator[Message | Pause, Any, T]

DEFAULT_ADDRESS = "127.0.0.1:50051"
NO_PROXY = ("grpc.enable_http_proxy", 0)

_RETRIES_AT_ONCE = 32  # or a burst of thousands would keep the server busy refusing it
_CHANNEL_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    ("grpc.service_config", '{"loadBalancingConfig": [{"round_robin": {}}]}'),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.use_local_subchannel_pool", 1),  # or a new client inherits an old one's back-off
    ("grpc.max_send_message_length", limits.MESSAGE_BYTES),
    # A replica that goes silent is dropped within 20 s, and its calls go to another.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.max_pings_without_data", 0),
    # A lost connection prompts a new lookup, which by default may have to wait 30 s.
    ("grpc.dns_min_time_between_resolutions_ms", 500),
)
_HOST = re.compile(r"(?:dns:(?://[^/]*/)?|ipv[46]:)?(?:\[([^]]*)]|([^:,]*))")


class ConnectionOptions(TypedDict, total=False):
    timeout: float  # each call's deadline in seconds, with its retries
    key: str  # an API key
    tls: bool | str | os.PathLike[str]  # True trusts the usual authorities, and a PEM file its own
    retry: bool  # whether to try again after an overload or a lost connection


class Connection:
    """A channel, and the last revision that this client wrote to each collection."""

    def __init__(
        self,
        library: Any,
        address: str,
        timeout: float = limits.DEFAULT_TIMEOUT,
        key: str = "",
        tls: bool | str | os.PathLike[str] = False,
        retry: bool = True,
    ) -> None:
        """`library` is grpc or grpc.aio."""
        if not (key.isascii() and key.isprintable()):
            raise InvalidArgumentError("key may hold only printable ASCII characters")
        options = [*_CHANNEL_OPTIONS, NO_PROXY] if _is_local(address) else _CHANNEL_OPTIONS
        if tls:
            trusted = grpc.ssl_channel_credentials(None if tls is True else Path(tls).read_bytes())
            self.channel = library.secure_channel(address, trusted, options)
        else:
            self.channel = library.insecure_channel(address, options)
        self.address = address
        self.timeout = timeout
        self.revisions: dict[str, int] = {}
        self.reconnect: Callable[[], object] | None = None  # an embedded client's, to its engine
        self.turns_to_retry = asyncio.Semaphore(_RETRIES_AT_ONCE)
        self._retry, self._was_connected = retry, False
        self._metadata = (("authorization", f"Bearer {key}"),) if key else None
        stubs: tuple[Any, ...] = (
            access_pb2_grpc.AccessServiceStub,
            feedback_pb2_grpc.FeedbackServiceStub,
            index_pb2_grpc.IndexServiceStub,
            match_pb2_grpc.MatchServiceStub,
            similarity_pb2_grpc.SimilarityServiceStub,
        )
        self._calls = {
            f"{name}Request": call
            for stub in stubs
            for name, call in vars(stub(self.channel)).items()
        }

    def wrote(self, collection: str, revision: int) -> None:
        self.revisions[collection] = max(revision, self.revisions.get(collection, 0))

    def actions[T](self, steps: Steps[T]) -> Generator[Callable[[], Any] | Pause, Any, T]:
        """The calls and pauses that the steps take. Each call's response or error is sent back."""
        response = None
        while True:
            try:
                step = steps.send(response)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]
            if isinstance(step, Pause):
                yield step
                continue
            call, attempts = self._calls[type(step).__name__], Attempts(step, self.timeout)
            while True:
                options = {"timeout": attempts.seconds_left, "metadata": self._metadata}
                response = yield functools.partial(call, step, **options)
                if not isinstance(response, grpc.RpcError):
                    self._was_connected = True
                    break
                if self.reconnect and is_lost_connection(response):
                    self.reconnect()
                pause = attempts.pause_after(response, self._was_connected or bool(self.reconnect))
                if pause is None or not self._retry:
                    raise self._explained(response) from None
                yield Pause(pause, is_overload(response))

    def _explained(self, failure: Any) -> Error:
        message = failure.details() or ""
        if failure.code() == grpc.StatusCode.UNAVAILABLE:
            message = f"the server at {self.address} is unavailable: {message}"
        elif failure.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
            message = f"the server at {self.address} did not answer within {self.timeout:g} s"
        return error_for(failure.code(), message, retry_hint(failure))


def _is_local(address: str) -> bool:
    """Whether a gRPC target is on this machine, where no proxy could reach it."""
    found = _HOST.match(address)
    host = (found[1] or found[2] or "").lower().rstrip(".") if found else ""
    try:
        ip = ipaddress.ip_address(host)
    except ValueError:
        is_socket = address.startswith(("unix:", "unix-abstract:"))
        return is_socket or host.rpartition(".")[2] == "localhost"
    return ip.is_loopback or ip.is_unspecified


class Connected(Protocol):
    _connection: Connection


def blocking[S: Connected, **P, T](
    operation: Callable[Concatenate[S, P], Steps[T]],
) -> Callable[Concatenate[S, P], T]:
    @functools.wraps(operation)
    def run(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        actions = self._connection.actions(operation(self, *args, **kwargs))
        outcome: object = None
        while True:
            try:
                action = actions.send(outcome)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]
            if isinstance(action, Pause):
                time.sleep(action.seconds)
                continue
            try:
                outcome = action()
            except grpc.RpcError as failure:
                outcome = failure

    return run


def awaitable[S: Connected, **P, T](
    operation: Callable[Concatenate[S, P], Steps[T]],
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    @functools.wraps(operation)
    async def run(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        actions = self._connection.actions(operation(self, *args, **kwargs))
        turns, has_turn, outcome = self._connection.turns_to_retry, False, None
        try:
            while True:
                action = actions.send(outcome)
                if isinstance(action, Pause):
                    await asyncio.sleep(action.seconds)
                    has_turn = has_turn or (action.is_for_overload and await turns.acquire())
                    continue
                try:
                    outcome = await action()
                except grpc.RpcError as failure:
                    outcome = failure
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        finally:
            if has_turn:
                turns.release()

    return run
