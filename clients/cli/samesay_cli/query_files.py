"""Reads labelled queries from a user's file."""

from pathlib import Path

from samesay import InvalidArgumentError, LabelledQuery
from samesay.checks import check_query, quote
from samesay_cli.columns import as_list, as_text, take_column
from samesay_cli.rows import read_rows

_ABSENT = object()


def read_queries(file: Path) -> list[LabelledQuery]:
    """Each row has a text and its relevant ids, which are empty if nothing should match."""
    queries = []
    for row in read_rows(file):
        values = dict(row.values)
        text, relevant = (take_column(values, field, _ABSENT) for field in ("text", "relevant"))
        try:
            if _ABSENT in (text, relevant):
                found = quote(", ".join(row.values))
                raise InvalidArgumentError(
                    f"the columns text and relevant are needed; found {found}"
                )
            ids = list(map(as_text, as_list(relevant)))
            queries.append(check_query((as_text(text), ids), "query"))
        except InvalidArgumentError as error:
            raise InvalidArgumentError(
                f"{row.place}: {str(error).removeprefix('query.')}"
            ) from None
    if not queries:
        raise InvalidArgumentError(f"{file} has no queries")
    return queries


def read_texts(file: Path) -> list[str]:
    return [query.text for query in read_queries(file)]
