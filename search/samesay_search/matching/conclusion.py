"""A query's outcome in terms of rows: small enough to cache, and enough to build its result."""

from typing import NamedTuple

import orjson

from samesay.types import Decision, Hit, Result
from samesay_search.index.view import View
from samesay_search.matching.quotes import OPENING, quotes_of


class Conclusion(NamedTuple):
    decision: Decision
    rows: list[int]
    findings: list[tuple[float, float, list[str]]]  # each row's score, raw score and reasons
    truncated: bool

    def packed(self, view: View) -> bytes:
        """A quote is packed as its sentence's number, so that no answer's text is in a cache."""

        def coded(row: int, reason: str) -> str | int:
            is_quote = reason.startswith(OPENING)
            return quotes_of(view.entry(row).answer).index(reason) if is_quote else reason

        findings = [
            (score, raw_score, [coded(row, reason) for reason in reasons])
            for row, (score, raw_score, reasons) in zip(self.rows, self.findings, strict=True)
        ]
        return orjson.dumps([self.decision, view.places(self.rows), findings, self.truncated])

    @classmethod
    def unpacked(cls, view: View, packed: bytes) -> Conclusion:
        decision, places, findings, truncated = orjson.loads(packed)
        rows = view.rows_at(places)
        for row, (*_, reasons) in zip(rows, findings, strict=True):
            for place, reason in enumerate(reasons):
                if isinstance(reason, int):
                    reasons[place] = quotes_of(view.entry(row).answer)[reason]
        return cls(decision, rows, findings, truncated)

    def result(self, view: View) -> Result:
        hits = []
        for row, (score, raw_score, reasons) in zip(self.rows, self.findings, strict=True):
            entry, wording = view.entry(row), view.wording(row)
            stored = entry.id, entry.text, entry.answer, entry.metadata
            hits.append(Hit(*stored, score, raw_score, wording, reasons))
        return Result(self.decision, hits, self.truncated, view.head.revision)
