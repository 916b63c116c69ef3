"""The `--where` option."""

import json
from typing import Annotated, Any

from typer import Option

from samesay import InvalidArgumentError

WhereOption = Annotated[
    str | None,
    Option(
        metavar="JSON",
        help="""A metadata filter, such as '{"team": "cards", "tier": {"$gte": 2}}'.""",
    ),
]


def read_filter(where: str | None) -> Any:
    try:
        return json.loads(where, object_pairs_hook=_without_repeats) if where else None
    except (ValueError, RecursionError) as error:
        raise InvalidArgumentError(f"--where is not JSON: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would keep only the last of two bounds that are written apart, and so pass too much."""
    found = dict(pairs)
    if len(found) < len(pairs) and any(isinstance(value, dict) for _, value in pairs):
        raise InvalidArgumentError(
            '--where repeats a key; put its operators together, as in {"$gte": 1, "$lt": 5}'
        )
    return found
