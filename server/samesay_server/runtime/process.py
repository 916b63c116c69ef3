"""Turns the current process into a server: its folder, logging, threads and event loop."""

import contextlib
import logging
import os
import resource
import sys

import uvloop

from samesay_methods.derived import CACHE_VARIABLE
from samesay_server.runtime.folder import DataFolder
from samesay_server.runtime.home import cache_variables
from samesay_server.settings import Settings
from samesay_server.telemetry import LogFormatter
from samesay_workers import heap
from samesay_workers.remote import Template

_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1"}  # the cores belong to the workers
_DESCRIPTORS = 10_240  # the usual soft limit of 1,024 is too few for a server
_SWITCH_SECONDS = 0.0002  # how long a query waits, each time, for a thread that holds the GIL


def run(settings: Settings, embedded: bool = False) -> None:
    """Serves until SIGTERM or SIGINT, or, if embedded, until the last program has left."""
    os.environ.update(_ENVIRONMENT | {CACHE_VARIABLE: str(settings.model_cache)})
    for name, value in cache_variables(settings.data).items():
        os.environ.setdefault(name, value)
    _raise_descriptor_limit()
    sys.setswitchinterval(_SWITCH_SECONDS)
    heap.set_up()
    if not embedded:
        settings.check_exposure()
    handler = logging.StreamHandler()
    handler.setFormatter(LogFormatter("embedded" if embedded else settings.log_format))
    logging.basicConfig(handlers=[handler])
    for package in ("samesay_server", "samesay_workers"):
        logging.getLogger(package).setLevel(logging.INFO)
    folder = DataFolder(settings.data)
    with contextlib.ExitStack() as locks:
        if embedded:
            locks.enter_context(folder.mark_embedded())
        locks.enter_context(folder.hold())
        template = Template()  # it loads its libraries while this process does
        locks.callback(template.stop)

        from samesay_server.runtime.lifecycle import serve

        uvloop.run(
            serve(settings.model_copy(update={"data": folder.path}), folder, template, embedded)
        )


def _raise_descriptor_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(_DESCRIPTORS, hard)), hard))
