"""Reads labelled queries from a user's file."""

from dataclasses import dataclass
from pathlib import Path

from samesay import InvalidArgumentError
from samesay.checks import check_each, check_id, check_text
from samesay_cli.entry_files import as_text, take_column
from samesay_cli.rows import read_rows


@dataclass(frozen=True, slots=True)
class LabelledQuery:
    text: str
    relevant: list[str]


def read_queries(file: Path) -> list[LabelledQuery]:
    queries = []
    for row in read_rows(file):
        values = dict(row.values)
        try:
            text = check_text(take_column(values, "text"), "text")
            relevant = check_each(
                values.get("relevant"), "relevant", lambda item, at: check_id(as_text(item), at)
            )
        except InvalidArgumentError as error:
            raise InvalidArgumentError(f"{row.place}: {error}") from None
        queries.append(LabelledQuery(text, relevant))
    return queries
