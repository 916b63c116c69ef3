"""Starts a server's parts in order, and stops them in reverse."""

import asyncio
import contextlib
import logging
import signal
import threading
from collections.abc import Callable

from samesay.errors import Error, FailedPreconditionError
from samesay_server.engine import Engine, open_engine
from samesay_server.folder import DataFolder
from samesay_server.rpc.server import RpcServer
from samesay_server.settings import Settings
from samesay_workers.errors import DeviceError, WorkerError

log = logging.getLogger(__name__)


async def serve(settings: Settings, folder: DataFolder, embedded: bool) -> None:
    loop = asyncio.get_running_loop()
    serving = asyncio.create_task(_serve(settings, folder, embedded))

    def stop() -> None:
        if not serving.cancelling():
            serving.cancel()

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop)
    if embedded:
        _when_all_have_left(folder, lambda: loop.call_soon_threadsafe(stop))
    try:
        with contextlib.suppress(asyncio.CancelledError):
            await serving
    except (DeviceError, WorkerError) as error:
        raise FailedPreconditionError(str(error)) from error


async def _serve(settings: Settings, folder: DataFolder, embedded: bool) -> None:
    server = RpcServer()
    address = None if embedded else server.listen(settings.listen, settings.insecure)
    async with open_engine(settings) as engine:
        if not embedded:  # a program that embeds the engine loads only what it uses
            await _load_collections(engine)
        async with server.serving(engine, folder.address):
            if address:
                log.info("Listening on %s, with data in %s", address, folder.path)
            await asyncio.Event().wait()


async def _load_collections(engine: Engine) -> None:
    for head in await engine.catalog.describe_all():
        try:
            await engine.models.recorded(head.settings.encoder)
            await engine.views.get(head.name)
        except Error as error:
            log.warning("Collection %r is not served: %s", head.name, error)


def _when_all_have_left(folder: DataFolder, stop: Callable[[], object]) -> None:
    def wait() -> None:
        with folder.wait_for_no_leases():
            stop()
            threading.Event().wait()  # keeps newcomers from attaching, until the process ends

    threading.Thread(target=wait, daemon=True).start()
