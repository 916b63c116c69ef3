"""Writes a BERT checkpoint's bundle: builds the graph, and measures its error."""

import logging
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from samesay_export.bert_graph import build_graph
from samesay_export.checkpoint import Checkpoint, read_checkpoint
from samesay_export.source import fetch
from samesay_export.writing import PROBE_PAIRS, check_unused, save_graph, save_manifest, staged
from samesay_models import bundle
from samesay_models.bert import run_bert
from samesay_models.bundle import Bundle, Manifest, Precision
from samesay_models.runtime import open_session, save_prepacked
from samesay_models.tokens import TokenReader, Tokens

log = logging.getLogger(__name__)


def export(
    source: str,
    out: Path,
    precision: Precision = "int8",
    fingerprint: str = "",
    prefixes: tuple[str | None, str | None] = (None, None),
) -> Bundle:
    """Exports the checkpoint at `source` to the new folder `out`."""
    check_unused(out)
    checkpoint = read_checkpoint(fetch(source, fingerprint), *prefixes)
    log.info("Exporting %s in %s", source, precision)
    with staged(out) as folder:
        write_bundle(checkpoint, source, precision, folder)
    return Bundle.open(out)


def write_bundle(checkpoint: Checkpoint, source: str, precision: Precision, folder: Path) -> None:
    """Fills a staged folder."""
    (folder / bundle.TOKENIZER).write_text(checkpoint.tokenizer, encoding="utf-8")
    probes: list[tuple[str] | tuple[str, str]] = list(PROBE_PAIRS)
    if checkpoint.kind == "encoder":
        probes = [(text,) for pair in PROBE_PAIRS for text in pair]
    tokens, _ = TokenReader(folder / bundle.TOKENIZER, checkpoint.max_tokens).read(probes)

    if precision == "int8":
        plain = save_graph(build_graph(checkpoint, precision), folder.with_name("int8"))
        save_prepacked(plain, folder / bundle.GRAPH, bundle.WEIGHTS)
    else:
        save_graph(build_graph(checkpoint, precision), folder)
    outputs = exact = _run(folder / bundle.GRAPH, tokens)
    if precision != "fp32":
        exact = _run(save_graph(build_graph(checkpoint, "fp32"), folder.with_name("fp32")), tokens)

    manifest = Manifest(
        kind=checkpoint.kind,
        source=source,
        fingerprint=checkpoint.fingerprint,
        precision=precision,
        max_tokens=checkpoint.max_tokens,
        query_prefix=checkpoint.query_prefix,
        document_prefix=checkpoint.document_prefix,
        probes=probes,
        error=bundle.output_error(checkpoint.kind, outputs, exact),
    )
    save_manifest(manifest, exact, folder)


def _run(graph: Path, tokens: list[Tokens]) -> NDArray[np.float32]:
    # Unsigned products are exact on every CPU, so the error is the bundle's, not this machine's.
    return run_bert(open_session(graph, unsigned=True), tokens)
