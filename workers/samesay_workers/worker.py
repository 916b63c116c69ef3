"""A worker's loop: take a batch, run it to the end, and send back its outputs."""

import logging
import os
import pickle
import time
import traceback
from collections.abc import Sequence
from typing import Any

from samesay.errors import Error
from samesay_models.errors import DeviceError
from samesay_search.tally import TALLY
from samesay_workers import heap
from samesay_workers.context import Context
from samesay_workers.errors import StaleIndexError, WorkerError
from samesay_workers.handlers import HANDLERS
from samesay_workers.protocol import Done, Link, Log, WorkerSettings

log = logging.getLogger(__name__)

_BACKGROUND_NICENESS = 10
_TIDY_SECONDS = 5


def serve(settings: WorkerSettings, link: Link) -> None:
    """Until the pool closes its side of the link."""
    if settings.is_background:
        os.nice(_BACKGROUND_NICENESS)
    heap.set_up()
    _log_through(link)
    context, tidied_at = Context(settings, link), 0.0
    while True:
        has_work = link.wait(_TIDY_SECONDS)
        if (now := time.monotonic()) - tidied_at >= _TIDY_SECONDS:
            tidied_at = now
            context.views.drop_unused()
            heap.give_back()
        if has_work:
            task, items, context.spare_workers = link.receive()
            outputs = _run(context, task, items, retry_alone=not settings.is_background)
            if settings.is_background and context.redis:
                context.redis.flush()
            link.send(Done(outputs, pickle.dumps(dict(TALLY))))
            del task, items, outputs


def _run(context: Context, task: Any, items: Sequence[Any], retry_alone: bool) -> list[Any]:
    """If a batch fails, each item runs again alone, so that one caller's fault is its own."""
    try:
        return HANDLERS[type(task)](context, task, items)
    except ConnectionError:
        raise
    except Exception as error:
        if retry_alone and len(items) > 1:
            return [_run(context, task, [item], False)[0] for item in items]
        return [_for_the_pool(error, task)] * len(items)


def _for_the_pool(error: Exception, task: object) -> Exception:
    if isinstance(error, Error | WorkerError | StaleIndexError | DeviceError | OSError):
        return error
    # Its message may quote a user's text.
    places = [f"{own.filename}:{own.lineno}" for own in traceback.extract_tb(error.__traceback__)]
    cause = f"{type(task).__name__} failed with {type(error).__name__}"
    log.error("%s at %s", cause, places)
    return WorkerError(f"{cause}; the server's log has more")


def _log_through(link: Link) -> None:
    class ToThePool(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            link.send(Log(record.levelno, record.getMessage()))

    logging.basicConfig(handlers=[ToThePool()], force=True)
    for package in ("samesay_search", "samesay_workers"):
        logging.getLogger(package).setLevel(logging.INFO)
