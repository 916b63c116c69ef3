"""Loads a model in the fastest precision that gives right answers on this machine."""

import asyncio
import logging
from collections.abc import AsyncIterator
from pathlib import Path

from samesay_models.bundle import ERROR_LIMITS, GRAPH, TOKENIZER, Bundle, Precision, is_bundle
from samesay_models.errors import BundleError
from samesay_models.tokens import TokenReader
from samesay_models.words import WordReader
from samesay_server.models.bundles import cached_bundle
from samesay_server.models.copies import own_copy
from samesay_server.models.model import Model
from samesay_workers.pool import Pool
from samesay_workers.protocol import Graph

log = logging.getLogger(__name__)


async def load_model(
    name: str, source: str, pool: Pool, cache: Path, home: Path, fingerprint: str = ""
) -> Model:
    """It runs from a copy in `home`. `fingerprint` picks a revision of a model on the hub."""
    async for original in _bundles(source, pool.on_gpu, cache, fingerprint):
        bundle = await asyncio.to_thread(own_copy, original, home, cache)
        manifest = bundle.manifest
        tokens = await asyncio.to_thread(_reader, bundle)
        # Without VNNI, x86 saturates signed int8 products. Unsigned ones are slower, but exact.
        for unsigned in (False, True) if manifest.precision == "int8" else (False,):
            graph = Graph(str((bundle.folder / GRAPH).resolve()), unsigned, manifest.family)
            model = Model(name, manifest, graph, tokens, pool, bundle.learned())
            if bundle.reproduces((await model.run(manifest.probes)).values):
                return model
        log.warning("%s gives wrong outputs in %s on this machine", name, manifest.precision)
    raise BundleError(
        f"{source} does not give the outputs that it gave when exported; "
        "export it again, or use --precision fp32"
    )


def _reader(bundle: Bundle) -> TokenReader | WordReader:
    if bundle.manifest.family == "relstm":
        return WordReader.load(bundle.folder)
    return TokenReader(bundle.folder / TOKENIZER, bundle.manifest.max_tokens)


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
