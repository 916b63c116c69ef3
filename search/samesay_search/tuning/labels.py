"""The labelled queries that a collection keeps. Each tuning adds to them."""

from collections.abc import Sequence

import orjson

from samesay import limits
from samesay.types import LabelledQuery
from samesay_methods.glossary import clean
from samesay_methods.normalise import exact_form

MOST_QUERIES = limits.BATCH_ITEMS
MOST_BYTES = limits.MESSAGE_BYTES * 3 // 4  # so that a backup, with its weights, fits one message


def merged(kept: Sequence[LabelledQuery], new: Sequence[LabelledQuery]) -> list[LabelledQuery]:
    """Oldest first. A later label for the same text replaces the earlier one."""
    by_text: dict[str, LabelledQuery] = {}
    for query in (*kept, *new):
        text = exact_form(clean(query.text))
        by_text.pop(text, None)
        by_text[text] = query
    return list(by_text.values())


def newest(queries: Sequence[LabelledQuery]) -> list[LabelledQuery]:
    """As many as a collection may keep."""
    fitting, size = [], 0
    for query in reversed(queries[-MOST_QUERIES:]):
        size += len(orjson.dumps(query))
        if size > MOST_BYTES:
            break
        fitting.append(query)
    return fitting[::-1]
