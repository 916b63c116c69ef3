"""All that a worker holds between batches, and its way to ask the pool for more."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesay_methods.reference import Reference
from samesay_models.bert import run_bert
from samesay_models.bundle import TOKENS_TO_A_BERT_TOKEN, Graph
from samesay_models.relstm import run_relstm
from samesay_models.runtime import open_session
from samesay_models.tokens import Tokens
from samesay_search.cache import NO_CACHE, Cache
from samesay_search.model import Model
from samesay_search.records import StoredRow
from samesay_search.similarity.word_vectors import WordVectors
from samesay_search.tally import SIZES, TALLY
from samesay_workers import tasks
from samesay_workers.device import DeviceSession
from samesay_workers.errors import WorkerError
from samesay_workers.loaded_views import LoadedViews
from samesay_workers.protocol import AskForHelp, FetchReference, FetchRows, Link, WorkerSettings
from samesay_workers.resources import model_files, word_table

_RUNNERS = {"bert": run_bert, "relstm": run_relstm}
_LEAST_SHARE = 0.2  # of the token budget, for another worker, which must also read the weights


class Context:
    def __init__(self, settings: WorkerSettings, link: Link) -> None:
        self.spare_workers = 0
        self.views = LoadedViews(self.ask)
        self.redis = None
        if settings.redis:
            from samesay_workers.redis_cache import RedisCache

            self.redis = RedisCache(settings.redis)
        self._cache = Cache(settings.cache_bytes, self.redis)
        self._settings, self._link = settings, link
        self.reference = functools.cache(self._fetch_reference)
        self._session = functools.cache(self._open_session)

    def ask(self, question: object) -> Any:
        self._link.send(question)
        return self._link.receive()

    def more_rows(self) -> Iterator[Sequence[StoredRow]]:
        while self._settings.is_background and (rows := self.ask(FetchRows())):
            yield rows

    def cache(self, skip: bool) -> Cache:
        return NO_CACHE if skip else self._cache

    def model(self, graph: Graph, skip_cache: bool = True) -> Model:
        manifest, reader, learned = model_files(graph.folder)
        run = functools.partial(self._run_in_batches, graph)
        return Model(manifest, reader, run, learned, self.cache(skip_cache))

    def words(self, source: tasks.WordSource, skip_cache: bool = True) -> WordVectors:
        encoder = self.model(source.encoder, skip_cache) if source.encoder else None
        return WordVectors(word_table(source.folder), source.fingerprint, encoder)

    def run_graph(self, graph: Graph, batch: Sequence[Tokens]) -> NDArray[np.float32]:
        TALLY.observe("batch_size", "", len(batch), SIZES)
        try:
            return _RUNNERS[model_files(graph.folder).manifest.family](self._session(graph), batch)
        except ConnectionError:
            raise
        except Exception as error:  # the runtime's errors share no base class
            raise WorkerError(f"the model could not be run: {error}") from None

    def _fetch_reference(self, encoder: Graph) -> Reference:
        return Reference.of(*self.ask(FetchReference(encoder)))

    def _open_session(self, graph: Graph) -> Any:
        if self._settings.device_socket:
            return DeviceSession(self._settings.device_socket, graph)
        return open_session(graph.path, unsigned=graph.unsigned)

    def _run_in_batches(self, graph: Graph, items: Sequence[Tokens]) -> NDArray[np.float32]:
        """Idle workers each take a batch while this one runs its own, so a lone call is quick."""
        family, workers = model_files(graph.folder).manifest.family, 1 + self.spare_workers
        budget = self._settings.token_budget * TOKENS_TO_A_BERT_TOKEN[family]
        groups = _even_groups([item.shape[1] for item in items], budget, workers)
        if len(groups) == 1:
            return self.run_graph(graph, items)
        batches, outputs = [[items[n] for n in group] for group in groups], []
        for start in range(0, len(batches), workers):
            own, *others = batches[start : start + workers]
            if others:
                self._link.send(AskForHelp(tasks.RunGraph(graph), others))
            try:
                outputs.append(self.run_graph(graph, own))
            finally:
                helped = self._link.receive() if others else []
            for batch, output in zip(others, helped, strict=True):
                outputs.append(self.run_graph(graph, batch) if output is None else output)
        in_order: NDArray[np.float32] = np.concatenate(outputs)[np.argsort(np.concatenate(groups))]
        return in_order


def _even_groups(lengths: Sequence[int], budget: int, workers: int) -> list[list[int]]:
    """Places of texts, in groups of about equal size and of like length, to save padding."""
    total = sum(lengths)
    count = max(round(total / budget), min(workers, int(total / (_LEAST_SHARE * budget))), 1)
    groups, done = [list[int]()], 0
    for place in sorted(range(len(lengths)), key=lengths.__getitem__):
        is_full = done + lengths[place] / 2 > total * len(groups) / count
        if groups[-1] and (is_full or lengths[place] * (len(groups[-1]) + 1) > 3 * budget):
            groups.append([])
        groups[-1].append(place)
        done += lengths[place]
    return groups
