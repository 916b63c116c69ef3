"""The similarity methods."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from samesay.checks import check_choice
from samesay_methods.logistic import sigmoid
from samesay_methods.normalise import normalise
from samesay_server.models.registry import Models
from samesay_server.offload import is_long, offload_if

METHODS = ("embedding", "bert")


@dataclass(frozen=True, slots=True)
class Scores:
    values: NDArray[np.float64]
    truncated: list[bool]
    sort_keys: NDArray[np.floating]  # logits, where probabilities near 1 would tie

    def best_first(self) -> list[int]:
        return [int(index) for index in np.argsort(-self.sort_keys, kind="stable")]


class Scorer:
    def __init__(self, models: Models) -> None:
        self._models = models

    async def pairs(self, pairs: Sequence[tuple[str, str]], method: str, model: str) -> Scores:
        """Both sides are read as queries, so that an encoder's score is symmetric."""
        texts = await _normalised([text for pair in pairs for text in pair])
        return await self._score(texts[0::2], texts[1::2], "query", method, model)

    async def against(self, query: str, texts: Sequence[str], method: str, model: str) -> Scores:
        query, *texts = await _normalised([query, *texts])
        return await self._score([query] * len(texts), texts, "document", method, model)

    async def _score(
        self,
        firsts: Sequence[str],
        seconds: Sequence[str],
        role: Literal["query", "document"],
        method: str,
        name: str,
    ) -> Scores:
        method = check_choice(method, "method", METHODS)
        if method == "bert":
            model = await self._models.named(name or method, "pair", "model")
            logits = await model.run(list(zip(firsts, seconds, strict=True)))
            return Scores(sigmoid(logits.values), logits.truncated, logits.values)
        model = await self._models.named(name or method, "encoder", "model")
        a, b = await asyncio.gather(model.embed(firsts, "query"), model.embed(seconds, role))
        products = np.einsum("...i,...i", a.values, b.values, dtype=np.float64)
        cosines = np.clip(products, -1, 1) if firsts else np.empty(0)
        truncated = [x or y for x, y in zip(a.truncated, b.truncated, strict=True)]
        return Scores(cosines, truncated, cosines)


async def _normalised(texts: Sequence[str]) -> list[str]:
    return await offload_if(is_long(texts), lambda: [normalise(text) for text in texts])
