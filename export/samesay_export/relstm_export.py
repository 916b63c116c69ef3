"""Writes a Re-LSTM's bundle."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from samesay_export.relstm_graph import build_relstm_graph
from samesay_export.writing import (
    PROBE_PAIRS,
    file_digest,
    fingerprint,
    save_graph,
    save_manifest,
    staged,
)
from samesay_models import bundle
from samesay_models.relstm import run_relstm
from samesay_models.runtime import open_session
from samesay_models.tokens import Tokens
from samesay_models.words import WordReader


def export_relstm(
    weights: Mapping[str, NDArray[np.float32]],
    refined: bool,
    reader: WordReader,
    source_model: Callable[[Sequence[Tokens]], NDArray[np.float32]],
    out: Path,
) -> None:
    with staged(out) as folder:
        reader.save(folder)
        graph = save_graph(build_relstm_graph(weights, refined), folder)
        probes, _ = reader.read(PROBE_PAIRS)
        exact = source_model(probes)
        digests = [file_digest(folder / name) for name in (bundle.WEIGHTS, bundle.VOCABULARY)]
        manifest = bundle.Manifest(
            family="relstm",
            kind="pair",
            source="samesay train relstm",
            fingerprint=fingerprint(digests, []),
            precision="fp32",
            max_tokens=2 * reader.vocabulary.max_words,
            probes=list(PROBE_PAIRS),
            error=bundle.output_error("pair", run_relstm(open_session(graph), probes), exact),
        )
        save_manifest(manifest, exact, folder)
