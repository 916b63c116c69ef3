"""Reads the values in JSON or JSON Lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from samesay import InvalidArgumentError
from samesay.checks import quote

MOST_LEVELS = 32
TOO_DEEP = f"it is nested past the limit of {MOST_LEVELS} levels"

_SPACE = re.compile(r"\s*")


def json_values(file: Path, text: str) -> Iterator[tuple[str, Any]]:
    # NaN is how pandas writes an empty cell.
    decoder = json.JSONDecoder(object_pairs_hook=_object, parse_constant=lambda _: None)
    position, counted, line = 0, 0, 1
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = decoder.raw_decode(text, position)
        except RecursionError:
            raise InvalidArgumentError(f"{file}, line {line}: {TOO_DEEP}") from None
        except ValueError as error:
            is_one_a_line = text[position:].partition("\n")[0].rstrip()[-1:] not in "[{,"
            line = line if is_one_a_line else getattr(error, "lineno", line)
            cause = getattr(error, "msg", error)
            raise InvalidArgumentError(f"{file}, line {line}: not JSON: {cause}") from None
        if isinstance(value, dict | list) and _is_too_deep(value):
            raise InvalidArgumentError(f"{file}, line {line}: {TOO_DEEP}")
        yield f"{file}, line {line}", value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(made := dict(pairs)) < len(pairs):
        repeated, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise ValueError(f"the key {quote(repeated)} comes twice")
    return made


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MOST_LEVELS):
        level = [
            item
            for own in level
            for item in (own.values() if isinstance(own, dict) else own)
            if isinstance(item, dict | list)
        ]
        if not level:
            return False
    return True
