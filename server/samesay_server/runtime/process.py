"""Turns the current process into a server: its folder, logging, threads and event loop.

It imports little until it has started the template, so that the two load their libraries at once.
"""

import contextlib
import logging
import os
import resource
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from samesay_methods.derived import CACHE_VARIABLE
from samesay_server.runtime.folder import DataFolder
from samesay_server.runtime.home import cache_variables
from samesay_workers import heap
from samesay_workers.protocol import RareTables
from samesay_workers.remote import Template

if TYPE_CHECKING:
    from samesay_server.settings import Settings

_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # the cores belong to the workers
    "PYDANTIC_DISABLE_PLUGINS": "1",  # or each process searches every installed package for them
}
_DESCRIPTORS = 10_240  # the usual soft limit of 1,024 is too few for a server
_SWITCH_SECONDS = 0.0002  # how long a query waits, each time, for a thread that holds the GIL


def run(settings: Settings) -> None:
    """Serves until SIGTERM or SIGINT."""
    settings.check_exposure()
    os.environ[CACHE_VARIABLE] = str(settings.model_cache)
    with _started(settings.data, embedded=False) as (folder, template):
        _serve(settings, folder, template, embedded=False)


def run_embedded(given: dict[str, Any]) -> None:
    """Serves, with these settings, until the last program has left."""
    with _started(Path(given["data"]), embedded=True) as (folder, template):
        from samesay_server.settings import read_settings

        _serve(read_settings(**given), folder, template, embedded=True)


@contextlib.contextmanager
def _started(data: Path, embedded: bool) -> Iterator[tuple[DataFolder, Template]]:
    os.environ.update(_ENVIRONMENT)
    for name, value in cache_variables(data).items():
        os.environ.setdefault(name, value)
    _raise_descriptor_limit()
    sys.setswitchinterval(_SWITCH_SECONDS)
    heap.set_up()
    folder = DataFolder(data)
    with contextlib.ExitStack() as locks:
        if embedded:
            locks.enter_context(folder.mark_embedded())
        locks.enter_context(folder.hold())
        # A program that embeds the engine loads only what it uses.
        template = Template([] if embedded else [RareTables()])
        locks.callback(template.stop)
        yield folder, template


def _serve(settings: Settings, folder: DataFolder, template: Template, embedded: bool) -> None:
    import uvloop

    from samesay_server.runtime.lifecycle import serve
    from samesay_server.telemetry import LogFormatter

    handler = logging.StreamHandler()
    handler.setFormatter(LogFormatter("embedded" if embedded else settings.log_format))
    logging.basicConfig(handlers=[handler])
    for package in ("samesay_server", "samesay_workers"):
        logging.getLogger(package).setLevel(logging.INFO)
    uvloop.run(serve(settings.model_copy(update={"data": folder.path}), folder, template, embedded))


def _raise_descriptor_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(_DESCRIPTORS, hard)), hard))
