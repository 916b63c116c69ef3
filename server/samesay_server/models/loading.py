"""Loads a model in the fastest precision that gives right answers on this machine."""

import asyncio
import logging
from collections.abc import AsyncIterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesay_methods.derived import DerivedFile
from samesay_methods.reference_texts import every_reference_text
from samesay_models.bundle import (
    ERROR_LIMITS,
    TOKENS_TO_A_BERT_TOKEN,
    Bundle,
    Graph,
    Manifest,
    Precision,
    is_bundle,
)
from samesay_models.errors import BundleError
from samesay_search.records import ModelRef
from samesay_server.models.bundles import cached_bundle
from samesay_server.models.copies import own_copy
from samesay_workers.pool import Pool
from samesay_workers.tasks import RunModel, tokens_in

log = logging.getLogger(__name__)


class LoadedModel(NamedTuple):
    """A model that the workers can run."""

    name: str
    manifest: Manifest
    graph: Graph

    @property
    def ref(self) -> ModelRef:
        return ModelRef(name=self.name, fingerprint=self.manifest.fingerprint)

    def cost(self, text: str) -> int:
        """Of a job's item. All of a text is tokenized, though the model reads only its start."""
        tokens = min(tokens_in(text), self.manifest.max_tokens)
        return tokens // TOKENS_TO_A_BERT_TOKEN[self.manifest.family] + len(text) // 50 + 1


async def load_model(
    name: str, source: str, pool: Pool, cache: Path, home: Path, fingerprint: str = ""
) -> LoadedModel:
    """It runs from a copy in `home`. `fingerprint` picks a revision of a model on the hub."""
    async for original in _bundles(source, pool.on_gpu, cache, fingerprint):
        bundle = await asyncio.to_thread(own_copy, original, home, cache)
        manifest = bundle.manifest
        folder = str(bundle.folder.resolve())
        await pool.preload(Graph(folder))
        # Without VNNI, x86 saturates signed int8 products. Unsigned ones are slower, but exact.
        for unsigned in (False, True) if manifest.precision == "int8" else (False,):
            graph, probes = Graph(folder, unsigned), manifest.probes
            outputs = await pool.run(RunModel(graph), probes, [1] * len(probes))
            if bundle.reproduces(np.array(outputs)):
                model = LoadedModel(name, manifest, graph)
                if manifest.kind == "encoder":
                    pool.references[graph] = await _reference_vectors(model, pool, outputs)
                return model
        log.warning("%s gives wrong outputs in %s on this machine", name, manifest.precision)
    raise BundleError(
        f"{source} does not give the outputs that it gave when exported; "
        "export it again, or use --precision fp32"
    )


async def _reference_vectors(
    model: LoadedModel, pool: Pool, probe_outputs: list[NDArray[np.float32]]
) -> list[NDArray[np.float32]]:
    """They are cached for as long as this machine and runtime give the same for the probes."""
    machine = model.manifest.model_dump_json().encode(), np.array(probe_outputs).tobytes()
    prefixes, by_prefix = (model.manifest.query_prefix, model.manifest.document_prefix), {}
    for prefix in set(prefixes):
        texts = [prefix + text for text in every_reference_text()]
        file = DerivedFile("reference", [*machine, *map(str.encode, texts)])
        if (content := file.read()) is None:
            inputs, costs = [(text,) for text in texts], list(map(model.cost, texts))
            vectors = await pool.run(RunModel(model.graph), inputs, costs)
            file.write(content := np.array(vectors, np.float32).tobytes())
        by_prefix[prefix] = np.frombuffer(content, np.float32).reshape(len(texts), -1).copy()
    return [by_prefix[prefix] for prefix in prefixes]


async def _bundles(
    source: str, on_gpu: bool, cache: Path, fingerprint: str
) -> AsyncIterator[Bundle]:
    if is_bundle(Path(source)):
        bundle = await asyncio.to_thread(Bundle.open, Path(source))
        if on_gpu and bundle.manifest.precision == "int8":
            raise BundleError(f"{source} is int8, which CUDA can't run; use --precision fp16")
        yield bundle
        return
    fastest: Precision = "fp16" if on_gpu else "int8"
    bundle = await cached_bundle(source, fastest, cache, fingerprint)
    if bundle.manifest.error <= ERROR_LIMITS[bundle.manifest.kind]:
        yield bundle
    yield await cached_bundle(source, "fp32", cache, fingerprint)
