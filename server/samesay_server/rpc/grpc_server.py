"""A gRPC server on one address, with health and reflection."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from samesay import limits
from samesay.errors import FailedPreconditionError, InvalidArgumentError
from samesay.transport import NO_PROXY
from samesay_server.rpc.access import Keys
from samesay_server.rpc.admission import MOST_CALLS
from samesay_server.rpc.calls import CALLS, Call, CallError, Calls, Request
from samesay_server.rpc.queue_delay import MARKER, QueueDelay
from samesay_server.settings import Settings

DRAIN_SECONDS = 10

_NAMES = sorted({call.service for call in CALLS})
_STATUS = health_pb2.HealthCheckResponse
_OPTIONS = [
    ("grpc.so_reuseport", 0),  # or a second server would silently share the port
    ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
    # Calls wait inside gRPC until the event loop takes them, and past these counts it cancels them
    # with no word of why. So a burst on one connection is made to wait at its client.
    ("grpc.max_concurrent_streams", MOST_CALLS),
    ("grpc.http.overload_protection", 0),  # or it resets streams that a client sent within that
    ("grpc.server.max_pending_requests", 4 * MOST_CALLS),
    ("grpc.server.max_pending_requests_hard_limit", 5 * MOST_CALLS),
    # Or it would take in megabytes of each call that nobody has asked to read yet.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 2**16),
    # Clients ping to find a replica that has gone silent. By default, gRPC hangs up on that.
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 500),
    ("grpc.server_handshake_timeout_ms", 10_000),
]
_TCP_OPTIONS = [("grpc.max_connection_age_ms", 300_000)]  # so that clients find new replicas


class GrpcServer:
    def __init__(self, calls: Calls, keys: Keys | None, socket: str, is_local: bool) -> None:
        """It listens on that private socket, and on whatever is bound later."""
        self._server = grpc.aio.server(options=_OPTIONS if is_local else _OPTIONS + _TCP_OPTIONS)
        self._health = health.aio.HealthServicer()
        self._calls, self._keys = calls, keys
        self._own = grpc.aio.insecure_channel(socket, [NO_PROXY])
        self.bind(socket)
        for name in _NAMES:
            handlers = {call.name: self._handler(call) for call in CALLS if call.service == name}
            self._server.add_registered_method_handlers(name, handlers)
            self._server.add_generic_rpc_handlers(
                [grpc.method_handlers_generic_handler(name, handlers)]
            )
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflected = [*_NAMES, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(reflected, self._server)

    def bind(self, address: str, tls: Settings | None = None) -> int:
        """Returns the port."""
        try:
            if not (tls and tls.tls_key and tls.tls_cert):
                return self._server.add_insecure_port(address)
            pair = tls.tls_key.read_bytes(), tls.tls_cert.read_bytes()
            return self._server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
        except RuntimeError as error:
            raise busy_port(address) from error

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await self.set_ready(False)
        await self._health.set("liveness", _STATUS.SERVING)
        await self._server.start()
        try:
            yield
        finally:
            await self._server.stop(0)
            await self._own.close()

    async def set_ready(self, is_ready: bool) -> None:
        for name in ("", *_NAMES):
            await self._health.set(name, _STATUS.SERVING if is_ready else _STATUS.NOT_SERVING)

    async def drain(self) -> None:
        await self._health.enter_graceful_shutdown()
        await self._server.stop(DRAIN_SECONDS)

    def _handler(self, call: Call) -> Any:
        """A stream of one message is the same on the wire, and lets us refuse it unread."""
        queue_delay = QueueDelay(self._own, f"/{call.service}/{call.name}")

        async def handle(_: object, context: Any) -> bytes:
            async def read_body() -> bytes:
                if not isinstance(body := await context.read(), bytes):
                    raise InvalidArgumentError("the call has no request")
                return body

            headers, caller = dict(context.invocation_metadata()), context.peer()
            if MARKER in headers:
                return b""
            seconds_left, is_overdue = context.time_remaining(), queue_delay.is_overdue(caller)
            request = Request(read_body, False, caller, headers, seconds_left, is_overdue)
            try:
                return await self._calls.answer(call, request, self._keys)
            except CallError as failure:
                # `abort` would cost another exception, and overload makes this the hot path.
                context.set_code(failure.error.code)
                context.set_details(str(failure.error))
                context.set_trailing_metadata(tuple(failure.headers.items()))
                return b""

        return grpc.stream_unary_rpc_method_handler(handle)


def busy_port(address: str) -> FailedPreconditionError:
    return FailedPreconditionError(
        f"can't listen on {address}: the port is in use, or the host is not this machine"
    )
