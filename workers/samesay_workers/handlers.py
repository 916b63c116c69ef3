"""What a worker does for each task: it finds the models and views, and calls `samesay_search`."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import orjson

from samesay import limits, wire
from samesay.errors import response_too_large
from samesay.notes import with_note
from samesay.types import Decision
from samesay_methods.glossary import Phrasing
from samesay_methods.normalise import normalise
from samesay_methods.sentences import sentence_spans
from samesay_models.bundle import Graph
from samesay_models.runtime import count_gpus
from samesay_search.cache import NO_CACHE, Cache
from samesay_search.duplicates import find_duplicates
from samesay_search.matching.conclusion import Conclusion
from samesay_search.matching.defaults import defaults
from samesay_search.matching.methods import METHODS
from samesay_search.matching.pipeline import match
from samesay_search.matching.query import Asked, Models, Search
from samesay_search.misread import find_misread
from samesay_search.query_log import count_usage
from samesay_search.records import STORED_VECTOR, ScoredPair, glossary_of
from samesay_search.selecting import select
from samesay_search.similarity import pairs, word_vectors
from samesay_search.tally import TALLY
from samesay_search.tuning.checking import is_usable
from samesay_search.tuning.tune import tune
from samesay_search.unanswered import find_unanswered
from samesay_workers import indexing, tasks
from samesay_workers.context import Context

Handler = Callable[[Context, Any, Sequence[Any]], list[Any]]

_SIMILAR_WORDS = 10
_VECTOR_CACHE_BYTES = 64 * 2**20


def _match(
    context: Context, task: tasks.Match, items: Sequence[tasks.MatchItem]
) -> list[tuple[Decision, bytes]]:
    method, skip_cache = METHODS[task.method], task.skip_cache
    models = Models(
        context.model(task.encoder, skip_cache),
        context.model(task.pair_model, skip_cache) if task.pair_model else None,
        context.words(task.words, skip_cache) if task.words else None,
        context.cache(skip_cache),
    )
    searches: dict[object, Search] = {}
    asked, notes = [], dict[object, str]()
    for name, top_k, where, text in items:
        if (key := (name, top_k, repr(where))) not in searches:
            view = context.views.get(name)
            tuned = view.head.settings.weights(method.name) if task.is_tuned else None
            weights = tuned or defaults()[method.name]
            view = view.measured(context.reference(task.encoder), weights.is_standardised)
            allowed, notes[name, key[2]] = view.filtered(where)
            searches[key] = Search(view, allowed, weights, top_k, key[2])
        asked.append(Asked(searches[key], text))

    if context.redis and not skip_cache:
        conclusions = _match_or_share(Cache(0, context.redis), task, models, asked)
    else:
        conclusions = match(method, models, asked)
        if not skip_cache:
            TALLY["cache_lookups", "result", "misses"] += len(asked)

    outputs, size = [], 0
    for item, (search, _), conclusion in zip(items, asked, conclusions, strict=True):
        packed = wire.packed_result(conclusion.result(search.view))
        packed = with_note(packed, notes[item[0], search.where])
        if (size := size + len(packed)) > limits.RESPONSE_BYTES:
            raise response_too_large()
        outputs.append((conclusion.decision, packed))
    return outputs


def _match_or_share(
    cache: Cache, task: tasks.Match, models: Models, asked: Sequence[Asked]
) -> list[Conclusion]:
    """Servers share conclusions, which name entries and hold none of their answers."""
    graphs = [model.manifest.identity for model in (models.encoder, models.pair_model) if model]
    scope = task.method, task.is_tuned, graphs, task.words and task.words.fingerprint

    def name(item: Asked) -> str:
        search, text = item
        return repr((scope, search.view.head.token, search.top_k, search.where, text))

    def compute(missing: list[Asked]) -> list[bytes]:
        found = match(METHODS[task.method], models, missing)
        return [own.packed(search.view) for (search, _), own in zip(missing, found, strict=True)]

    packed = cache.fetch("result", asked, name, compute)
    return [Conclusion.unpacked(s.view, own) for (s, _), own in zip(asked, packed, strict=True)]


def _score_pairs(context: Context, task: tasks.ScorePairs, items: pairs.Pairs) -> list[ScoredPair]:
    model = context.model(task.model, task.skip_cache)
    if model.manifest.kind == "pair":
        return pairs.by_pair_model(model, items)
    return pairs.by_encoder(model, items, task.second_role)


def _score_pairs_by_ssf(
    context: Context, task: tasks.ScorePairsBySsf, items: pairs.Pairs
) -> list[ScoredPair]:
    words, cache = context.words(task.words, task.skip_cache), context.cache(task.skip_cache)
    return pairs.by_ssf(words, items, task.strategy, task.weights, cache)


def _embed(context: Context, task: tasks.Embed, texts: Sequence[str]) -> list[tasks.Embedded]:
    encoder = context.model(task.encoder, task.skip_cache)
    inputs = [(encoder.prefix("query") + normalise(text),) for text in texts]
    (vectors, truncated), tokens = encoder.run_counting(inputs)
    if task.form == "float":
        written = [orjson.dumps(vector, option=orjson.OPT_SERIALIZE_NUMPY) for vector in vectors]
    elif task.form == "base64":
        written = [b'"%b"' % base64.b64encode(vector.tobytes()) for vector in vectors]
    else:
        written = list(map(wire.packed_embedding, vectors.tolist(), truncated, strict=True))
    return list(map(tasks.Embedded, written, tokens, truncated, strict=True))


def _similar_words(context: Context, task: tasks.FindSimilarWords, words: Sequence[str]) -> Any:
    table = context.words(task.words).table
    return [wire.packed_similar_words(table.nearest(normalise(w), _SIMILAR_WORDS)) for w in words]


def _read(_: Context, task: tasks.Read, texts: Sequence[str]) -> list[Phrasing]:
    return list(map(glossary_of(*task).read, texts))


def _encode(context: Context, task: tasks.Encode, texts: Sequence[str]) -> list[bytes]:
    vectors, _ = context.model(task.encoder).embed(texts, "document")
    return [vector.tobytes() for vector in vectors.astype(STORED_VECTOR)]


def _tune(context: Context, task: tasks.Tune) -> object:
    pair_model = context.model(task.pair_model) if task.pair_model else None
    models = Models(context.model(task.encoder), pair_model, None, NO_CACHE)
    view = context.views.get(task.revision).measured(context.reference(task.encoder))
    return tune(view, task.queries, models, task.is_stock_encoder)


def _find_duplicates(context: Context, task: tasks.FindDuplicates) -> object:
    view = context.views.get(task.revision).measured(context.reference(task.encoder))
    return find_duplicates(
        view, task.threshold, context.model(task.encoder), 1 + context.spare_workers
    )


def _find_unanswered(context: Context, task: tasks.FindUnanswered) -> object:
    view = context.views.get(task.revision)
    weights = view.head.settings.weights("auto") or defaults()["auto"]
    view = view.measured(context.reference(task.encoder), weights.is_standardised)
    # Texts are encoded to be grouped, and again to be matched.
    encoder = replace(context.model(task.encoder), cache=Cache(_VECTOR_CACHE_BYTES))
    models = Models(encoder, context.model(task.pair_model) if task.pair_model else None)
    return find_unanswered(view, weights, models, *task[3:])


def _write_word_table(context: Context, task: tasks.WriteWordTable) -> None:
    if isinstance(task.source, Graph):
        word_vectors.write_table_of_encoder(context.model(task.source), *task[1:])
    else:
        word_vectors.write_table_of_file(task.source, task.folder, task.threads)


def _sheet(context: Context, task: tasks.ReadSheet | tasks.WriteSheet) -> object:
    from samesay_workers import sheets  # so that only this job's process loads the file reader

    if isinstance(task, tasks.ReadSheet):
        return sheets.read_sheet(context, task)
    return sheets.write_sheet(context, task)


def _once(handle: Callable[[Context, Any], object]) -> Handler:
    """For a task that needs no items."""
    return lambda context, task, items: [handle(context, task)] * len(items)


HANDLERS: dict[type, Handler] = {
    tasks.Match: _match,
    tasks.ScorePairs: _score_pairs,
    tasks.ScorePairsBySsf: _score_pairs_by_ssf,
    tasks.Embed: _embed,
    tasks.FindSimilarWords: _similar_words,
    tasks.Read: _read,
    tasks.Encode: _encode,
    tasks.RunModel: lambda c, task, items: list(c.model(task.model).run(items).values),
    tasks.RunGraph: lambda c, task, batches: [c.run_graph(task.graph, own) for own in batches],
    tasks.Index: _once(indexing.index),
    tasks.Compact: _once(indexing.compact),
    tasks.Tune: _once(_tune),
    tasks.WriteWordTable: _once(_write_word_table),
    tasks.FindMisread: _once(lambda c, t: find_misread(c.views.get(t.revision), *t[1:])),
    tasks.Select: _once(lambda c, t: select(c.views.get(t.revision), t.criteria)),
    tasks.FindDuplicates: _once(_find_duplicates),
    tasks.FindUnanswered: _once(_find_unanswered),
    tasks.CountUsage: _once(lambda _, task: count_usage(task.log)),
    tasks.CheckTuning: _once(lambda c, t: is_usable(c.views.get(t.revision), t.tuning)),
    tasks.SplitSentences: _once(lambda _, t: list(islice(sentence_spans(t.document), t.most))),
    tasks.ReadRequest: _once(lambda _, task: task.read(task.body)),
    tasks.ReadSheet: _once(_sheet),
    tasks.WriteSheet: _once(_sheet),
    tasks.FromJson: _once(lambda _, task: wire.from_json(*task)),
    tasks.ToJson: _once(lambda _, task: wire.to_json(*task)),
    tasks.CountGpus: _once(lambda _, __: count_gpus()),
}
