"""A loaded model. It tokenizes here, once for all workers, and runs on the pool."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from samesay_models.bundle import Manifest
from samesay_models.tokens import TokenReader
from samesay_models.words import WordReader
from samesay_server.cache.cache import Cache
from samesay_server.offload import IS_BULK, in_slices, is_long, offload_if
from samesay_server.records import ModelRef
from samesay_workers.pool import Pool
from samesay_workers.protocol import Graph

_FLAGS = np.float32(0).tobytes(), np.float32(1).tobytes()


@dataclass(frozen=True, slots=True)
class Outputs:
    values: NDArray[np.float32]
    truncated: list[bool]


@dataclass(frozen=True)
class Model:
    name: str
    manifest: Manifest
    graph: Graph
    tokens: TokenReader | WordReader
    pool: Pool
    learned: frozenset[int]  # digests of the texts that it was fine-tuned on
    cache: Cache | None = None

    def cached_in(self, cache: Cache) -> Model:
        return replace(self, cache=cache)

    @property
    def identity(self) -> str:
        """All that its outputs depend on."""
        return f"{self.manifest.fingerprint}-{self.manifest.precision}"

    @property
    def ref(self) -> ModelRef:
        return ModelRef(name=self.name, fingerprint=self.manifest.fingerprint)

    async def embed(self, texts: Sequence[str], role: Literal["query", "document"]) -> Outputs:
        """A unit vector for each text."""
        prefix = self.manifest.query_prefix if role == "query" else self.manifest.document_prefix
        return await self.run([(prefix + text,) for text in texts])

    async def run_groups(self, groups: Sequence[Sequence[tuple[str, ...]]]) -> list[Outputs]:
        """As `run`, for several lists of inputs in one job."""
        outputs = await self.run([texts for group in groups for texts in group])
        edges = accumulate(map(len, groups), initial=0)
        return [Outputs(outputs.values[a:b], outputs.truncated[a:b]) for a, b in pairwise(edges)]

    async def run(self, inputs: Sequence[tuple[str, ...]]) -> Outputs:
        """An encoder's vector for each lone text, or a pair model's logit for each pair."""
        if not inputs:
            return Outputs(np.empty(0, np.float32), [])
        distinct = list(dict.fromkeys(inputs))
        rows = await (self._cached(distinct) if self.cache else in_slices(self._rows, distinct))
        parts = map(dict(zip(distinct, rows, strict=True)).__getitem__, inputs)
        table = np.frombuffer(b"".join(parts), np.float32).reshape(len(inputs), -1)
        values = table[:, :-1] if self.manifest.kind == "encoder" else table[:, 0]
        return Outputs(np.ascontiguousarray(values), (table[:, -1] > 0).tolist())

    async def _cached(self, inputs: Sequence[tuple[str, ...]]) -> list[bytes]:
        assert self.cache
        by_item = {"\0".join(texts): texts for texts in inputs}  # no text holds a NUL
        return await self.cache.fetch(
            "model",
            self.identity,
            list(by_item),
            lambda missing: in_slices(self._rows, [by_item[item] for item in missing]),
        )

    async def _rows(self, inputs: Sequence[tuple[str, ...]]) -> list[bytes]:
        """Each input's output, and then whether it was cut."""
        slow = is_long(text for texts in inputs for text in texts)
        tokens, truncated = await offload_if(slow, lambda: self.tokens.read(inputs))
        values = await self.pool.run(self.graph, tokens, IS_BULK.get())
        return [v.tobytes() + _FLAGS[is_cut] for v, is_cut in zip(values, truncated, strict=True)]
