"""The HTTP port: our calls as JSON by the Connect protocol, the page, and others' model APIs."""

import asyncio
import contextlib
import socket
import urllib.parse
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, cast

import uvicorn
from connectrpc.code import Code
from connectrpc.errors import ConnectError
from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType
from connectrpc.server import ConnectASGIApplication, Endpoint

from samesay import limits
from samesay_server.rpc import model_api_http
from samesay_server.rpc.access import Keys, is_loopback
from samesay_server.rpc.calls import CALLS, Call, CallError, Calls, Request
from samesay_server.rpc.grpc_server import DRAIN_SECONDS, busy_port
from samesay_server.rpc.http_connections import accept_connections
from samesay_server.rpc.page_files import read_page_files
from samesay_server.settings import Settings, split_address

_LINGER_SECONDS = 2
_BACKLOG = 2_048
_PLAIN_TEXT = {"content-type": "text/plain; charset=utf-8"}


class _Unparsed:
    """A codec that leaves parsing to `Calls`, which does it after the key and admission."""

    def __init__(self, name: str) -> None:
        self._name = name

    def name(self) -> str:
        return self._name

    def encode(self, message: bytes) -> bytes:
        return message

    def decode(self, data: bytes | bytearray, message_class: object) -> Any:
        return bytes(data), self._name == "json"


class _Exchange:
    """Discards what is left of a refused body. A caller that is still sending would see a reset."""

    def __init__(self, receive: Any, send: Any) -> None:
        self._receive, self._send, self._has_more = receive, send, True

    async def receive(self) -> Any:
        message = await self._receive()
        self._has_more = message.get("more_body", False)
        return message

    async def send(self, message: Any) -> None:
        if self._has_more and message["type"] == "http.response.start":
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_LINGER_SECONDS):
                    while self._has_more:
                        await self.receive()
        await self._send(message)


class _Application(ConnectASGIApplication[None]):
    def __init__(self, calls: Calls, keys: Keys | None, is_guarded_by_address: bool) -> None:
        self._calls, self._keys, self._is_guarded_by_address = calls, keys, is_guarded_by_address
        self._page = read_page_files()
        super().__init__(
            service=None,
            desc=cast(Any, SimpleNamespace(type_name="")),  # only its name is read
            read_max_bytes=limits.MESSAGE_BYTES,
            compressions=(),
            codecs=[_Unparsed("json"), _Unparsed("proto")],
        )

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        exchange = _Exchange(receive, send)
        receive, send = exchange.receive, exchange.send
        headers = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
        path, is_get = scope["path"], scope["method"] in ("GET", "HEAD")
        if self._is_guarded_by_address and not _names_loopback(headers.get("host", "")):
            # Or a web page could point its own name at this machine, and call it as its own.
            await _send(send, 403, _PLAIN_TEXT, b"With no keys, use 127.0.0.1 or localhost.\n")
        elif path in model_api_http.ROUTES:
            reply = await model_api_http.answer(self._calls, self._keys, scope, headers, receive)
            await _send(send, *reply)
        elif is_get and path == "/health":
            await _send(send, *model_api_http.health(self._calls))
        elif is_get and path in self._page:
            await _send(send, 200, *self._page[path])
        elif path.startswith(("/v1/", "/v2/")):
            await _send(send, *model_api_http.unknown_path())
        else:
            if self._keys and not self._keys.knows(headers.get("authorization", "")):
                receive = _no_body()  # the call will be refused, so its body is never held
            await super().__call__(scope, receive, send)

    def _build_endpoints(self, service: None) -> dict[str, Any]:
        """The library keeps this stable for code that uses Google's protobuf, as ours does."""
        return {f"/{call.service}/{call.name}": self._endpoint(call) for call in CALLS}

    def _endpoint(self, call: Call) -> Any:
        async def handle(given: tuple[bytes, bool], context: Any) -> bytes:
            async def read_body() -> bytes:
                return given[0]

            caller = context.client_address or ""
            request = Request(read_body, given[1], caller, context.request_headers)
            try:
                return await self._calls.answer(call, request, self._keys)
            except CallError as failure:
                error = failure.error
                context.response_headers.update(failure.headers)
                if error.retry_after is not None:
                    context.response_headers["retry-after"] = "1"
                raise ConnectError(Code[error.code.name], str(error)) from None

        method: Any = MethodInfo(
            name=call.name,
            service_name=call.service,
            input=tuple,
            output=bytes,
            idempotency_level=IdempotencyLevel.UNKNOWN,  # no GET, which would put text in URLs
            stream_type=StreamType.UNARY,
        )
        return Endpoint.unary(method, handle)


class _Uvicorn(uvicorn.Server):
    def capture_signals(self) -> Any:
        return contextlib.nullcontext()  # the lifecycle owns them


class HttpServer:
    def __init__(self, calls: Calls, keys: Keys | None, settings: Settings) -> None:
        host, port = split_address(settings.http)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server(
                (host.strip("[]"), port), family=family, backlog=_BACKLOG
            )
        except OSError as error:
            raise busy_port(settings.http) from error
        scheme = "https" if settings.tls_cert else "http"
        self.url = f"{scheme}://{host}:{self._socket.getsockname()[1]}"
        config = uvicorn.Config(
            _Application(calls, keys, not (keys or settings.insecure)),
            http="h11",  # httptools has no limit on headers, and drops a body after `Upgrade`
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=DRAIN_SECONDS,
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
        )
        self._server = _Uvicorn(config)

    async def start(self) -> None:
        self._server.config.load()
        self._serving = asyncio.create_task(self._server.serve(sockets=[]))
        self._accepting = asyncio.create_task(accept_connections(self._socket, self._server))

    async def drain(self) -> None:
        self._accepting.cancel()
        await asyncio.wait([self._accepting])
        self._socket.close()
        self._server.should_exit = True
        await self._serving


def _no_body() -> Any:
    """A `receive` that gives an empty body, and then waits, as one does for a disconnect."""
    messages = asyncio.Queue[dict[str, Any]]()
    messages.put_nowait({"type": "http.request", "body": b""})
    return messages.get


def _names_loopback(host: str) -> bool:
    try:
        return is_loopback(urllib.parse.urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False


async def _send(send: Any, status: int, headers: Mapping[str, str], body: bytes) -> None:
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    encoded.append((b"content-length", b"%d" % len(body)))
    await send({"type": "http.response.start", "status": status, "headers": encoded})
    await send({"type": "http.response.body", "body": body})
