"""Runs `samesay_search` in this process, on the models and collections of an engine."""

from samesay_search.index.segment import snapshot_of
from samesay_search.index.view import View
from samesay_workers.context import Context
from samesay_workers.loaded_views import opened
from samesay_workers.protocol import WorkerSettings

CONTEXT = Context(WorkerSettings(token_budget=256, cache_bytes=2**30), link=None)


def model_of(loaded):
    return CONTEXT.model(loaded.graph, skip_cache=False)


def view_of(revision):
    return View.of(revision.head, snapshot_of(list(map(opened, revision.segments))))
