"""Reads a value as the number or the moment that range operators compare."""

import math
import re
from datetime import UTC, datetime
from typing import Literal, NamedTuple

_MOST_CHARACTERS = 64
# As a spreadsheet shows one, since that is what `import` stores.
_NUMBER = re.compile(
    r"(?P<sign>[+-]?)[$£¥￥€]?\s?"
    r"(?P<digits>(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)"
    r"(?:(?P<exponent>[eE][+-]?\d+)|\s?(?P<percent>[%％])|\s?[€元])?"
)
_DATE = re.compile(r"(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ](\d\d?)(:.+))?")


class Ordinal(NamedTuple):
    """Only those of one kind can be compared. A date's `value` is its Unix time."""

    kind: Literal["number", "date"]
    value: float


def ordinal(value: object) -> Ordinal | None:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Ordinal("number", float(value))
    if not isinstance(value, str) or len(value) > _MOST_CHARACTERS:
        return None
    text = value.strip()
    if found := _NUMBER.fullmatch(text):
        exponent = "e-2" if found["percent"] else found["exponent"] or ""
        number = float(found["sign"] + found["digits"].replace(",", "") + exponent)
        return Ordinal("number", number) if math.isfinite(number) else None
    if found := _DATE.fullmatch(text):
        year, month, day, hour, rest = found.groups("")
        try:
            moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}{rest}")
        except ValueError:
            return None
        return Ordinal("date", moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    return None
