"""Runs `samesay_search` in this process, on the models of an engine."""

import functools
from typing import NamedTuple

import numpy as np
import orjson

from samesay_methods.glossary import Glossary
from samesay_methods.reference import Reference
from samesay_search.index.segment import indexed, snapshot_of
from samesay_search.index.view import View
from samesay_search.model import Model
from samesay_search.records import STORED_VECTOR, CollectionSettings, Head, ModelRef
from samesay_workers.context import Context
from samesay_workers.protocol import WorkerSettings

CONTEXT = Context(WorkerSettings(token_budget=256, cache_bytes=2**31), link=None)

_read = functools.cache(Glossary().read)


def model_of(loaded):
    return CONTEXT.model(loaded.graph, skip_cache=False)


class Encoder(NamedTuple):
    model: Model
    reference: Reference

    @classmethod
    async def named(cls, engine, name):
        loaded = await engine.models.named(name, "encoder", "encoder")
        return cls(model_of(loaded), Reference.of(*engine.pool.references[loaded.graph]))


def view_of(entries, encoder, language):
    phrasings = [[_read(text) for text in (entry.text, *entry.variants)] for entry in entries]
    texts = [own.text for group in phrasings for own in group]
    vectors = encoder.model.embed(texts, "document").values.astype(STORED_VECTOR)
    vectors = np.split(vectors, np.cumsum(list(map(len, phrasings))))
    rows = []
    for key, (entry, own) in enumerate(zip(entries, phrasings, strict=True)):
        content = {"text": entry.text, "variants": entry.variants, "answer": entry.answer}
        written = orjson.dumps(content), orjson.dumps(list(map(tuple, own)))
        rows.append((key + 1, entry.id, *written, vectors[key].tobytes()))
    ref = ModelRef(name="", fingerprint=encoder.model.manifest.fingerprint)
    head = Head("", 1, "", 1, len(entries), CollectionSettings(language=language, encoder=ref))
    return View.of(head, snapshot_of([indexed([rows])])).measured(encoder.reference)
