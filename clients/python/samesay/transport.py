"""Runs an operation over a blocking or an asyncio channel.

An operation is a generator that yields requests and is sent their responses. So each is written
once, in operations.py, and serves both clients.
"""

import asyncio
import functools
import time
from collections.abc import Callable, Coroutine, Generator
from typing import Any, Concatenate, NamedTuple, ParamSpec, Protocol, TypeVar

import grpc
from google.protobuf.message import Message

from samesay import limits
from samesay.errors import Error, error_for
from samesay.v1 import index_pb2_grpc, match_pb2_grpc, similarity_pb2_grpc

T = TypeVar("T")
P = ParamSpec("P")


class Pause(NamedTuple):
    seconds: float


Steps = Generator[Message | Pause, Any, T]

DEFAULT_ADDRESS = "127.0.0.1:50051"
DEFAULT_TIMEOUT = 300.0  # a first call may wait for a model to download

CHANNEL_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    ("grpc.service_config", '{"loadBalancingConfig": [{"round_robin": {}}]}'),
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.use_local_subchannel_pool", 1),  # or a new client inherits an old one's back-off
    ("grpc.max_send_message_length", limits.MESSAGE_BYTES),
)


class Connection:
    """A channel, and the last revision that this client wrote to each collection."""

    def __init__(self, address: str, channel: Any, timeout: float) -> None:
        self.address = address
        self.channel = channel
        self.timeout = timeout
        self.revisions: dict[str, int] = {}
        self.keep_alive: object = None  # whatever must last as long as the channel
        stubs: tuple[Any, ...] = (
            index_pb2_grpc.IndexServiceStub,
            match_pb2_grpc.MatchServiceStub,
            similarity_pb2_grpc.SimilarityServiceStub,
        )
        self._calls = {
            f"{name}Request": call for stub in stubs for name, call in vars(stub(channel)).items()
        }

    def wrote(self, collection: str, revision: int) -> None:
        self.revisions[collection] = max(revision, self.revisions.get(collection, 0))

    def call(self, request: Message) -> Any:
        return self._calls[type(request).__name__](request, timeout=self.timeout)

    def explain(self, failure: grpc.RpcError) -> Error:
        message = failure.details() or ""
        if failure.code() == grpc.StatusCode.UNAVAILABLE:
            message = f"the server at {self.address} is unavailable: {message}"
        elif failure.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
            message = f"the server at {self.address} did not answer within {self.timeout:g} s"
        return error_for(failure.code(), message)


class Connected(Protocol):
    _connection: Connection


S = TypeVar("S", bound=Connected)


def blocking(
    operation: Callable[Concatenate[S, P], Steps[T]],
) -> Callable[Concatenate[S, P], T]:
    @functools.wraps(operation)
    def run(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        steps, response = operation(self, *args, **kwargs), None
        try:
            while True:
                if isinstance(step := steps.send(response), Pause):
                    time.sleep(step.seconds)
                else:
                    response = self._connection.call(step)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        except grpc.RpcError as failure:
            raise self._connection.explain(failure) from None

    return run


def awaitable(
    operation: Callable[Concatenate[S, P], Steps[T]],
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    @functools.wraps(operation)
    async def run(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        steps, response = operation(self, *args, **kwargs), None
        try:
            while True:
                if isinstance(step := steps.send(response), Pause):
                    await asyncio.sleep(step.seconds)
                else:
                    response = await self._connection.call(step)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        except grpc.RpcError as failure:
            raise self._connection.explain(failure) from None

    return run
