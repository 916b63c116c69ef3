"""Writes a bundle: builds the graph, measures its error, and puts the folder in place whole."""

import logging
import tempfile
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray

from samesay_export.bert_graph import build_graph
from samesay_export.checkpoint import Checkpoint, read_checkpoint
from samesay_export.errors import ExportError
from samesay_export.source import fetch
from samesay_workers import bundle
from samesay_workers.bert import run_bert
from samesay_workers.bundle import Bundle, Manifest, Precision
from samesay_workers.runtime import open_session, save_prepacked
from samesay_workers.tokens import TokenReader, Tokens

log = logging.getLogger(__name__)

_PROBE_PAIRS = (
    ("how do i change my delivery address?", "can the parcel be sent somewhere else?"),
    ("why was my card charged 25 dollars twice?", "when does the library open?"),
    ("怎么修改收货地址?", "包裹可以寄到别的地方吗"),
    ("辣椒叶子发黄是什么原因", "周末的火车票还有吗?"),
)


def export(source: str, out: Path, precision: Precision = "int8") -> Bundle:
    """Exports the checkpoint at `source` to the new folder `out`."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise ExportError(f"{out} already exists; give a new or empty folder")
    checkpoint = read_checkpoint(fetch(source))
    log.info("Exporting %s in %s", source, precision)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".export-") as scratch:
        folder = Path(scratch, "bundle")
        folder.mkdir()
        _write(checkpoint, source, precision, folder, Path(scratch))
        folder.rename(out)
    return Bundle.open(out)


def _write(
    checkpoint: Checkpoint, source: str, precision: Precision, folder: Path, scratch: Path
) -> None:
    (folder / bundle.TOKENIZER).write_text(checkpoint.tokenizer, encoding="utf-8")
    probes: list[tuple[str] | tuple[str, str]] = list(_PROBE_PAIRS)
    if checkpoint.kind == "encoder":
        probes = [(text,) for pair in _PROBE_PAIRS for text in pair]
    tokens, _ = TokenReader(folder / bundle.TOKENIZER, checkpoint.max_tokens).read(probes)

    if precision == "int8":
        plain = _save(checkpoint, precision, scratch / "int8")
        save_prepacked(plain, folder / bundle.GRAPH, bundle.WEIGHTS)
    else:
        _save(checkpoint, precision, folder)
    outputs = exact = _run(folder / bundle.GRAPH, tokens)
    if precision != "fp32":
        exact = _run(_save(checkpoint, "fp32", scratch / "fp32"), tokens)
    np.save(folder / bundle.PROBE_OUTPUTS, exact)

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
    (folder / bundle.MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")


def _save(checkpoint: Checkpoint, precision: Precision, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    onnx.save(
        build_graph(checkpoint, precision),
        folder / bundle.GRAPH,
        save_as_external_data=True,
        location=bundle.WEIGHTS,
    )
    return folder / bundle.GRAPH


def _run(graph: Path, tokens: list[Tokens]) -> NDArray[np.float32]:
    # Unsigned products are exact on every CPU, so the error is the bundle's, not this machine's.
    return run_bert(open_session(graph, unsigned=True), tokens)
