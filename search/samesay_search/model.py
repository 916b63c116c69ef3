"""A loaded model: texts in, and vectors or logits out."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesay_models.bundle import Manifest
from samesay_models.tokens import TokenReader, Tokens
from samesay_models.words import WordReader
from samesay_search.cache import NO_CACHE, Cache

_ROW_END = struct.Struct("ff")


class Outputs(NamedTuple):
    values: NDArray[np.float32]
    truncated: list[bool]


@dataclass(frozen=True)
class Model:
    manifest: Manifest
    reader: TokenReader | WordReader
    run_graph: Callable[[Sequence[Tokens]], NDArray[np.float32]]
    learned: frozenset[int]  # digests of the texts that it was fine-tuned on
    cache: Cache = NO_CACHE

    def embed(self, texts: Sequence[str], role: Literal["query", "document"]) -> Outputs:
        """A unit vector for each text."""
        return self.run([(self.prefix(role) + text,) for text in texts])

    def prefix(self, role: Literal["query", "document"]) -> str:
        return self.manifest.query_prefix if role == "query" else self.manifest.document_prefix

    def run_groups(self, groups: Sequence[Sequence[tuple[str, ...]]]) -> list[Outputs]:
        """As `run`, for several lists of inputs at once."""
        outputs = self.run([texts for group in groups for texts in group])
        edges = accumulate(map(len, groups), initial=0)
        return [Outputs(outputs.values[a:b], outputs.truncated[a:b]) for a, b in pairwise(edges)]

    def run(self, inputs: Sequence[tuple[str, ...]]) -> Outputs:
        """An encoder's vector for each lone text, or a pair model's logit for each pair."""
        return self.run_counting(inputs)[0]

    def run_counting(self, inputs: Sequence[tuple[str, ...]]) -> tuple[Outputs, list[int]]:
        """As `run`, with the number of tokens that the model read of each input."""
        if not inputs:
            return Outputs(np.empty(0, np.float32), []), []
        distinct, identity = list(dict.fromkeys(inputs)), self.manifest.identity
        # No text holds a NUL.
        rows = self.cache.fetch("model", distinct, lambda t: "\0".join((identity, *t)), self._rows)
        parts = map(dict(zip(distinct, rows, strict=True)).__getitem__, inputs)
        table = np.frombuffer(b"".join(parts), np.float32).reshape(len(inputs), -1)
        values = table[:, :-2] if self.manifest.kind == "encoder" else table[:, 0]
        outputs = Outputs(np.ascontiguousarray(values), (table[:, -1] > 0).tolist())
        return outputs, table[:, -2].astype(int).tolist()

    def _rows(self, inputs: Sequence[tuple[str, ...]]) -> list[bytes]:
        """Each input's output, its number of tokens, and whether it was cut."""
        tokens, truncated = self.reader.read(inputs)
        values = self.run_graph(tokens)
        return [
            value.tobytes() + _ROW_END.pack(own.shape[1], is_cut)
            for value, own, is_cut in zip(values, tokens, truncated, strict=True)
        ]
