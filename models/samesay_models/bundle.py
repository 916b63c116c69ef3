"""A bundle is a folder with an ONNX graph, a tokenizer or vocabulary, and a manifest."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from zlib_ng import zlib_ng  # its CRC-32 is several times as fast as zlib's

from samesay_models.errors import BundleError

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
GRAPH = "model.onnx"
WEIGHTS = "model.data"
TOKENIZER = "tokenizer.json"
VOCABULARY = "vocabulary.json"
TABLES = "tables.npz"
PROBE_OUTPUTS = "probes.npy"
LEARNED = "learned.npy"

Family = Literal["bert", "relstm"]
Kind = Literal["encoder", "pair"]
Precision = Literal["int8", "fp16", "fp32"]

# The most that rounding may cost, in the units of `output_error`.
ERROR_LIMITS: dict[Kind, float] = {"encoder": 0.02, "pair": 1.0}
TOKENS_TO_A_BERT_TOKEN: dict[Family, int] = {"bert": 1, "relstm": 8}  # in what they cost to run
_READER_FILES: dict[Family, list[str]] = {"bert": [TOKENIZER], "relstm": [VOCABULARY, TABLES]}


class Manifest(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    family: Family = "bert"
    kind: Kind
    source: str
    fingerprint: str
    precision: Precision
    max_tokens: int
    query_prefix: str = ""
    document_prefix: str = ""
    probes: list[tuple[str] | tuple[str, str]]
    error: float
    checksums: dict[str, int] = {}  # CRC-32, by file

    @property
    def identity(self) -> str:
        """All that the model's outputs depend on."""
        return f"{self.fingerprint}-{self.precision}"


class Graph(NamedTuple):
    """Names a bundle that has been checked, and how to run it."""

    folder: str
    unsigned: bool = False

    @property
    def path(self) -> Path:
        return Path(self.folder, GRAPH)


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> Self:
        try:
            fields = json.loads((folder / MANIFEST).read_bytes())
            if fields["format_version"] > FORMAT_VERSION:
                raise BundleError(
                    f"the bundle {folder} has format {fields['format_version']}, and this version "
                    f"of samesay reads up to {FORMAT_VERSION}; upgrade samesay"
                )
            manifest = Manifest.model_validate(fields)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise BundleError(f"{folder / MANIFEST} is damaged: {error}") from error
        bundle = cls(folder, manifest)
        for file in bundle.files():
            if not file.is_file():
                raise BundleError(f"the bundle {folder} lacks {file.name}; export it again")
            if file.name in manifest.checksums and checksum(file) != manifest.checksums[file.name]:
                raise BundleError(f"{file} is damaged; export or copy the bundle again")
        return bundle

    def files(self) -> list[Path]:
        """All but the manifest."""
        names = [GRAPH, WEIGHTS, PROBE_OUTPUTS, *_READER_FILES[self.manifest.family]]
        if LEARNED in self.manifest.checksums or (self.folder / LEARNED).is_file():
            names.append(LEARNED)
        return [self.folder / name for name in names]

    def learned(self) -> frozenset[int]:
        """The digests of the variants and queries that a fine-tuned model was trained on."""
        file = self.folder / LEARNED
        try:
            return frozenset(np.load(file).tolist() if file.is_file() else ())
        except (ValueError, EOFError) as error:
            raise BundleError(f"{file} is damaged: {error}") from error

    def reproduces(self, outputs: NDArray[np.float32]) -> bool:
        """Whether outputs for the probes are about as near the fp32 ones as they were at export."""
        kind = self.manifest.kind
        allowed = 2 * self.manifest.error + ERROR_LIMITS[kind] / 10
        return output_error(kind, outputs, np.load(self.folder / PROBE_OUTPUTS)) <= allowed


def checksum(file: Path) -> int:
    value = 0
    with file.open("rb") as content:
        while block := content.read(2**20):
            value = zlib_ng.crc32(block, value)
    return value


def is_bundle(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def output_error(kind: Kind, outputs: NDArray[np.float32], exact: NDArray[np.float32]) -> float:
    """The worst of one minus the cosine for an encoder, or of a logit's change for a pair."""
    if kind == "encoder":
        return float(np.max(np.sum((outputs - exact) ** 2, axis=1)) / 2)
    return float(np.max(np.abs(outputs - exact)))
