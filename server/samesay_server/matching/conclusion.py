"""A query's outcome in terms of rows: small enough to cache, and enough to build its result."""

import json
from typing import NamedTuple

from samesay.types import Decision, Hit, Result
from samesay_server.index.view import View


class Finding(NamedTuple):
    row: int
    score: float
    raw_score: float
    reasons: list[str]


class Conclusion(NamedTuple):
    decision: Decision
    hits: list[Finding]
    truncated: bool

    def packed(self, view: View) -> bytes:
        places = view.places([hit.row for hit in self.hits])
        scores = [hit[1:] for hit in self.hits]
        return json.dumps([self.decision, self.truncated, places, scores]).encode()


def unpacked_result(view: View, packed: bytes) -> Result:
    decision, truncated, places, scores = json.loads(packed)
    hits = []
    for row, (score, raw_score, reasons) in zip(view.rows_at(places).tolist(), scores, strict=True):
        entry, wording = view.entry(row), view.wording(row)
        hits.append(
            Hit(
                entry.id,
                entry.text,
                entry.answer,
                entry.metadata,
                score,
                raw_score,
                wording,
                reasons,
            )
        )
    return Result(decision, hits, truncated, view.head.revision)
