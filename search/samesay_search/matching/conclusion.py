"""A query's outcome in terms of rows: small enough to cache, and enough to build its result."""

from typing import NamedTuple

import orjson

from samesay.types import Decision, Hit, Result
from samesay_search.index.view import View


class Conclusion(NamedTuple):
    decision: Decision
    rows: list[int]
    findings: list[tuple[float, float, list[str]]]  # each row's score, raw score and reasons
    truncated: bool

    def packed(self, view: View) -> bytes:
        return orjson.dumps([self.decision, view.places(self.rows), self.findings, self.truncated])

    @classmethod
    def unpacked(cls, view: View, packed: bytes) -> Conclusion:
        decision, places, findings, truncated = orjson.loads(packed)
        return cls(decision, view.rows_at(places), findings, truncated)

    def result(self, view: View) -> Result:
        hits = []
        for row, (score, raw_score, reasons) in zip(self.rows, self.findings, strict=True):
            entry, wording = view.entry(row), view.wording(row)
            stored = entry.id, entry.text, entry.answer, entry.metadata
            hits.append(Hit(*stored, score, raw_score, wording, reasons))
        return Result(self.decision, hits, self.truncated, view.head.revision)
