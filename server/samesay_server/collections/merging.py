"""What becomes of entries that are merged, and of the labelled queries that name them."""

from collections.abc import Iterable, Sequence

from samesay.checks import check_entry
from samesay.types import Entry, LabelledQuery


def merged(entries: Sequence[Entry], answer: str | None) -> Entry:
    """The first entry, with all their wordings. Where they differ, the earlier one counts."""
    text, *variants = dict.fromkeys(text for own in entries for text in (own.text, *own.variants))
    if answer is None:
        answer = next((own.answer for own in entries if own.answer), "")
    metadata = {key: value for own in reversed(entries) for key, value in own.metadata.items()}
    return check_entry(Entry(entries[0].id, text, variants, answer, metadata), "the merged entry")


def relabelled(
    queries: Iterable[LabelledQuery], others: Iterable[str], keep: str
) -> list[LabelledQuery]:
    new_ids = dict.fromkeys(others, keep)
    return [
        LabelledQuery(query.text, list(dict.fromkeys(new_ids.get(i, i) for i in query.relevant)))
        for query in queries
    ]
