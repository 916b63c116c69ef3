"""Reads JSON, and JSON Lines, as rows."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from samesay import InvalidArgumentError
from samesay.checks import quote

_SPACE = re.compile(r"\s*")
_ERROR_KEYS = frozenset(
    {"error", "error_description", "message", "msg", "detail", "code", "status"}
)


def json_rows(
    file: Path, text: str, is_field: Callable[[str], bool]
) -> list[tuple[str, dict[str, Any]]]:
    """Each with its place. One object may also wrap the list, or map questions to answers."""
    values = list(json_values(file, text))
    if len(values) == 1 and isinstance(whole := values[0][1], list | dict):
        if isinstance(whole, dict):
            whole = _unwrapped(file, whole, is_field)
        if isinstance(whole, list):
            values = [(f"{file}, item {number}", item) for number, item in enumerate(whole, 1)]
    for place, value in values:
        if not isinstance(value, dict | str):
            raise InvalidArgumentError(f"{place}: each item must be a JSON object or a string")
    return [(place, {"text": own} if isinstance(own, str) else own) for place, own in values]


def json_values(file: Path, text: str) -> Iterator[tuple[str, Any]]:
    # NaN is how pandas writes an empty cell.
    decoder = json.JSONDecoder(object_pairs_hook=_object, parse_constant=lambda _: None)
    position, counted, line = 0, 0, 1
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            is_one_a_line = text[position:].partition("\n")[0].rstrip()[-1:] not in "[{,"
            line = line if is_one_a_line else getattr(error, "lineno", line)
            cause = getattr(error, "msg", error)
            raise InvalidArgumentError(f"{file}, line {line}: not JSON: {cause}") from None
        yield f"{file}, line {line}", value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(made := dict(pairs)) < len(pairs):
        repeated, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise ValueError(f"the key {quote(repeated)} comes twice")
    return made


def _unwrapped(file: Path, whole: dict[str, Any], is_field: Callable[[str], bool]) -> Any:
    if any(is_field(key) and isinstance(value, str) for key, value in whole.items()):
        return whole
    lists = {key: value for key, value in whole.items() if isinstance(value, list) and value}
    tables = {key: value for key, value in lists.items() if isinstance(value[0], dict)} or lists
    if len(tables) > 1:
        listed = ", ".join(map(quote, list(tables)[:5]))
        raise InvalidArgumentError(f"{file} has several lists ({listed}); keep one in a file")
    if tables:
        return next(iter(tables.values()))
    if whole and _ERROR_KEYS.issuperset(map(str.lower, whole)):
        body = quote(json.dumps(whole, ensure_ascii=False))
        raise InvalidArgumentError(f"{file} holds an error message, {body}; download it again")
    if all(isinstance(value, str) for value in whole.values()) and not any(map(is_field, whole)):
        return [{"text": question, "answer": answer} for question, answer in whole.items()]
    return whole
