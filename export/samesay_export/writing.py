"""What writing a bundle of any family takes. The folder appears whole or not at all."""

import hashlib
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray

from samesay_export.errors import ExportError
from samesay_models import bundle

PROBE_PAIRS = (
    ("how do i change my delivery address?", "can the parcel be sent somewhere else?"),
    ("why was my card charged 25 dollars twice?", "when does the library open?"),
    ("怎么修改收货地址?", "包裹可以寄到别的地方吗"),
    ("辣椒叶子发黄是什么原因", "周末的火车票还有吗?"),
)


def check_unused(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise ExportError(f"{out} already exists; give a new or empty folder")


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A folder that becomes `out` if all goes well. Its parent is scratch space."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".export-") as scratch:
        folder = Path(scratch, "bundle")
        folder.mkdir()
        yield folder
        folder.rename(out)


def save_graph(graph: onnx.ModelProto, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    onnx.save(graph, folder / bundle.GRAPH, save_as_external_data=True, location=bundle.WEIGHTS)
    return folder / bundle.GRAPH


def save_manifest(manifest: bundle.Manifest, exact: NDArray[np.float32], folder: Path) -> None:
    """`exact` is what the source model gives for the manifest's probes."""
    np.save(folder / bundle.PROBE_OUTPUTS, exact)
    checksums = {file.name: bundle.checksum(file) for file in sorted(folder.iterdir())}
    manifest = manifest.model_copy(update={"checksums": checksums})
    (folder / bundle.MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")


def fingerprint(digests: list[bytes], settings: list[object]) -> str:
    """Collections store this, so it must not change with the precision or with our own version."""
    return hashlib.sha256(json.dumps(settings).encode() + b"".join(digests)).hexdigest()[:32]


def file_digest(file: Path) -> bytes:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").digest()
