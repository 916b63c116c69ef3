"""Starts a server's parts in order, and stops them in reverse."""

import asyncio
import contextlib
import gc
import logging
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import prometheus_client

from samesay.errors import Error, FailedPreconditionError
from samesay_models.errors import DeviceError
from samesay_search.records import Head
from samesay_server.engine import Engine, open_engine
from samesay_server.rpc.access import Keys
from samesay_server.rpc.admission import MOST_BULK_CALLS
from samesay_server.rpc.calls import Calls
from samesay_server.rpc.grpc_server import DRAIN_SECONDS, GrpcServer, busy_port
from samesay_server.rpc.metrics_server import MetricsServer
from samesay_server.runtime.folder import DataFolder
from samesay_server.settings import Settings, split_address
from samesay_server.telemetry import EngineCollector
from samesay_workers.errors import WorkerError
from samesay_workers.remote import Template

if TYPE_CHECKING:
    from samesay_server.rpc.http_server import HttpServer

log = logging.getLogger(__name__)

_SECONDS_TO_END = DRAIN_SECONDS + 5
_THREADS = 3 * MOST_BULK_CALLS  # so that bulk calls can never hold them all


async def serve(settings: Settings, folder: DataFolder, template: Template, embedded: bool) -> None:
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(_THREADS))
    serving = asyncio.create_task(_serve(settings, folder, template, embedded))

    def stop() -> None:
        if not serving.cancelling():
            serving.cancel()
            # A thread can't be cancelled. Ending under it is as safe as any kill.
            deadline = threading.Timer(_SECONDS_TO_END, os._exit, [0])
            deadline.daemon = True
            deadline.start()

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop)
    if embedded:
        _when_all_have_left(folder, lambda: loop.call_soon_threadsafe(stop))
    try:
        with contextlib.suppress(asyncio.CancelledError):
            await serving
    except (DeviceError, WorkerError) as error:
        raise FailedPreconditionError(str(error)) from error


async def _serve(
    settings: Settings, folder: DataFolder, template: Template, embedded: bool
) -> None:
    """The port opens first, so that health can say "not yet". The folder's socket opens last."""
    calls, servers, http = Calls(settings.log_calls), [], None
    async with contextlib.AsyncExitStack() as stack:
        if not embedded:
            keys = Keys.read(settings.keys) if settings.keys else None
            servers.append(GrpcServer(calls, keys, folder.side_address, is_local=False))
            address = (
                f"{split_address(settings.listen)[0]}:{servers[0].bind(settings.listen, settings)}"
            )
            await stack.enter_async_context(servers[0].running())
            http = _http_server(calls, keys, settings) if settings.http else None
            if settings.metrics:
                _serve_metrics(settings.metrics)

        if settings.redis:
            from samesay_server.cache.redis_check import check_redis  # Redis is slow to import

            await check_redis(settings.redis)
        engine = await stack.enter_async_context(open_engine(settings, template))
        if not embedded:  # a program that embeds the engine loads only what it uses
            await _load_collections(engine)
        gc.freeze()  # walking all that has been loaded would pause every query
        calls.connect(engine)
        prometheus_client.REGISTRY.register(EngineCollector(engine.pool))
        servers.append(GrpcServer(calls, None, folder.address, is_local=True))
        await stack.enter_async_context(servers[-1].running())
        if http:
            await http.start()
            log.info("The page and JSON are at %s", http.url)
        try:
            await _show_health(engine, servers)
            if not embedded:
                log.info("Listening on %s, with data in %s", address, folder.path)
            while True:
                await engine.pool.changed()
                await _show_health(engine, servers)
        finally:
            await asyncio.gather(*(server.drain() for server in (*servers, http) if server))


async def _show_health(engine: Engine, servers: Sequence[GrpcServer]) -> None:
    for server in servers:
        await server.set_ready(engine.pool.alive > 0)


def _http_server(calls: Calls, keys: Keys | None, settings: Settings) -> HttpServer:
    try:
        from samesay_server.rpc.http_server import HttpServer
    except ModuleNotFoundError as error:
        raise FailedPreconditionError('--http needs an extra: pip install ".[http]"') from error
    return HttpServer(calls, keys, settings)


def _serve_metrics(address: str) -> None:
    host, port = split_address(address)
    try:
        server = MetricsServer(host.strip("[]"), port)
    except OSError as error:
        raise busy_port(address) from error
    log.info("Metrics are at http://%s:%d/metrics", host, server.server_port)


async def _load_collections(engine: Engine) -> None:
    async def load(heads: Iterator[Head]) -> None:
        for head in heads:
            refs = filter(None, (head.settings.encoder, head.settings.pair_model))
            models = map(engine.models.recorded, refs)
            try:
                await asyncio.gather(engine.indexes.get(head.name), *models)
            except (Error, WorkerError) as error:
                log.warning("Collection %r is not served: %s", head.name, error)

    remaining = iter(await engine.catalog.describe_all())
    await asyncio.gather(*(load(remaining) for _ in range(2 * engine.pool.size)))


def _when_all_have_left(folder: DataFolder, stop: Callable[[], object]) -> None:
    def wait() -> None:
        with folder.wait_for_no_leases():
            stop()
            threading.Event().wait()  # keeps newcomers from attaching, until the process ends

    threading.Thread(target=wait, daemon=True).start()
