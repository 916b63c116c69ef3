"""The gRPC server: its addresses, health and reflection, and the mapping of errors to statuses."""

import ipaddress
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from samesay import limits
from samesay.errors import (
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    ResourceExhaustedError,
)
from samesay_server.engine import Engine
from samesay_server.rpc.index import IndexService
from samesay_server.rpc.match import MatchService
from samesay_server.rpc.similarity import SimilarityService
from samesay_workers.errors import WorkerError

log = logging.getLogger(__name__)

_DRAIN_SECONDS = 10
_OPTIONS = (
    ("grpc.so_reuseport", 0),  # or a second server would silently share the port
    ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
)


class RpcServer:
    def __init__(self) -> None:
        self._server = grpc.aio.server(options=_OPTIONS)

    def listen(self, address: str, insecure: bool) -> str:
        """Binds a TCP address, and returns it with the port that was given."""
        host, _, port = address.rpartition(":")
        if int(port) > 65_535:
            raise InvalidArgumentError(f"listen: {port} is not a port number")
        if not insecure and not _is_loopback(host):
            raise InvalidArgumentError(
                f"anyone who can reach {address} could read and change your collections; "
                "listen on 127.0.0.1, or pass --insecure if the network is trusted"
            )
        try:
            return f"{host}:{self._server.add_insecure_port(address)}"
        except RuntimeError as error:
            raise FailedPreconditionError(
                f"can't listen on {address}: the port is in use, or the host is not this machine"
            ) from error

    @asynccontextmanager
    async def serving(self, engine: Engine, local_address: str) -> AsyncIterator[None]:
        server, status = self._server, health.aio.HealthServicer()
        names = []
        for service in (IndexService(engine), MatchService(engine), SimilarityService(engine)):
            name = service.DESCRIPTOR.full_name
            handlers = {call.name: _handler(service, call) for call in service.DESCRIPTOR.methods}
            server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, handlers)])
            await status.set(name, health_pb2.HealthCheckResponse.SERVING)
            names.append(name)
        health_pb2_grpc.add_HealthServicer_to_server(status, server)
        reflection.enable_server_reflection(
            [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server
        )
        server.add_insecure_port(local_address)
        await server.start()
        try:
            yield
        finally:
            await status.enter_graceful_shutdown()
            await server.stop(_DRAIN_SECONDS)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _handler(service: object, call: MethodDescriptor) -> Any:
    """Serves `GetEntries` with the service's `get_entries`, and so on."""
    method_name = re.sub(r"(?<!^)(?=[A-Z])", "_", call.name).lower()
    method: Callable[[Message], Awaitable[Message]] = getattr(service, method_name)
    request_type = GetMessageClass(call.input_type)

    async def handle(body: bytes, context: grpc.aio.ServicerContext[bytes, bytes]) -> bytes:
        try:
            response = (await method(request_type.FromString(body))).SerializeToString()
            if len(response) > limits.RESPONSE_BYTES:
                raise ResourceExhaustedError("the response is over 256 MiB; ask for less at a time")
        except Exception as failure:
            error = _as_error(failure, call)
            await context.abort(error.code, str(error))
        return response

    return grpc.unary_unary_rpc_method_handler(handle)


def _as_error(failure: Exception, call: MethodDescriptor) -> Error:
    if isinstance(failure, Error):
        return failure
    if isinstance(failure, DecodeError):
        return InvalidArgumentError(
            f"the request is not a valid {call.input_type.name}; its strings must be UTF-8"
        )
    log.error("%s failed", call.name, exc_info=failure)
    if isinstance(failure, WorkerError):
        return Error(f"the model could not be run: {failure}")
    return Error(f"{call.name} failed with {type(failure).__name__}; the server's log has more")
