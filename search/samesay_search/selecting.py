"""Finds all the entries of a view that meet some criteria."""

from collections.abc import Iterator

import numpy as np
import orjson

from samesay_search.criteria import Criteria, Selection, contains
from samesay_search.index.top_k import Mask
from samesay_search.index.view import View


def select(view: View, criteria: Criteria) -> Selection:
    allowed, note = view.filtered(criteria.where)
    passing = allowed[view.starts[:-1]]
    if criteria.search:
        keys = view.keys[np.fromiter(_containing(view, criteria.search, passing), np.int64)]
    else:
        keys = view.keys[passing]
    return Selection(criteria, view.head, keys, note)


def _containing(view: View, search: str, passing: Mask) -> Iterator[int]:
    folded = search.casefold()
    in_json = orjson.dumps(folded).decode()[1:-1]
    for slot, record in view.entries.undecoded(passing):
        # Only a record that has the text somewhere is worth parsing.
        if in_json in str(record, "utf-8").casefold():
            entry_id, text, variants, answer, _ = orjson.loads(record)
            if contains(folded, entry_id, text, variants, answer):
                yield slot
