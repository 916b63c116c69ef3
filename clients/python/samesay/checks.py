"""The rules for input, used by the server on every call and by the client before it splits one.

A message names the field, and never repeats more than a few characters of its value.
"""

import dataclasses
import json
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from samesay import limits
from samesay.errors import InvalidArgumentError
from samesay.ordering import ordinal
from samesay.types import Entry, LabelledQuery

# The settings of a collection that can be changed, and that a dump holds.
SETTINGS = (
    "encoder",
    "pair_model",
    "precision",
    "terms",
    "synonyms",
    "stop_words",
    "search_answers",
    "log_queries",
)

_NAME = re.compile(r"[^\W_][\w.-]*")
_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")
_INVISIBLE_CATEGORIES = frozenset(("Cc", "Cf", "Zs", "Zl", "Zp"))
_OPERATORS = ("$gt", "$gte", "$lt", "$lte", "$ne", "$nin")
_ENTRY_KEYS = tuple(field.name for field in dataclasses.fields(Entry))


def quote(value: object) -> str:
    """A short form of the caller's value, for a message."""
    shown = repr(value[:50] if isinstance(value, str) else value)
    return shown if len(shown) <= 48 else f"{shown[:45]}..."


def check_string(value: object, field: str, limit: int = limits.TEXT_CHARACTERS) -> str:
    if not isinstance(value, str):
        raise InvalidArgumentError(f"{field} must be a string, not {type(value).__name__}")
    if len(value) > limit:
        raise InvalidArgumentError(f"{field} is {len(value):,} characters; the limit is {limit:,}")
    if bad := _NOT_TEXT.search(value):
        what = "a NUL character" if bad[0] == "\x00" else "a lone surrogate"
        raise InvalidArgumentError(f"{field} has {what} at position {bad.start()}")
    return value


def check_text(value: object, field: str, limit: int = limits.TEXT_CHARACTERS) -> str:
    text = check_string(value, field, limit)
    if all(unicodedata.category(character) in _INVISIBLE_CATEGORIES for character in text):
        raise InvalidArgumentError(f"{field} is blank")
    return text


def check_id(value: object, field: str) -> str:
    return check_text(value, field, limits.ID_CHARACTERS)


def check_name(value: object, field: str) -> str:
    name = check_text(value, field, limits.NAME_CHARACTERS)
    if not _NAME.fullmatch(name):
        raise InvalidArgumentError(
            f"{field} is {quote(name)}; a name has only letters, digits, '_', '-' and '.', "
            "and starts with a letter or digit"
        )
    return name


def collection_of(request: Any) -> str:
    return check_name(request.collection, "collection")


def check_count(value: object, field: str, lowest: int, highest: int) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or not lowest <= value <= highest:
        raise InvalidArgumentError(
            f"{field} is {quote(value)}; it must be a whole number from {lowest} to {highest:,}"
        )
    return value


def check_share(value: object, field: str, lowest: float) -> float:
    if not isinstance(value, int | float) or not lowest <= value <= 1:
        raise InvalidArgumentError(f"{field} is {quote(value)}; it must be from {lowest} to 1")
    return float(value)


def check_choice(value: str, field: str, choices: Sequence[str]) -> str:
    """An empty value picks the first choice."""
    if value and value not in choices:
        raise InvalidArgumentError(f"{field} is {quote(value)}; use one of {', '.join(choices)}")
    return value or choices[0]


def check_each[T](
    values: object, field: str, check: Callable[[Any, str], T], limit: int | None = None
) -> list[T]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InvalidArgumentError(f"{field} must be a list, not {type(values).__name__}")
    items = values if isinstance(values, Collection) else list(values)
    if limit is not None and len(items) > limit:
        raise InvalidArgumentError(f"{field} has {len(items):,} items; the limit is {limit:,}")
    return [check(item, f"{field}[{number}]") for number, item in enumerate(items)]


def check_pair(value: object, field: str) -> tuple[str, str]:
    sides = check_each(value, field, lambda side, _: side)
    if len(sides) != 2:
        raise InvalidArgumentError(f"{field} has {len(sides)} texts; a pair has 2")
    return check_text(sides[0], f"{field}.a"), check_text(sides[1], f"{field}.b")


def check_entries(values: object, limit: int | None = None) -> list[Entry]:
    entries = check_each(values, "entries", check_entry, limit)
    first_with_id: dict[str, int] = {}
    for number, entry in enumerate(entries):
        first = first_with_id.setdefault(entry.id, number)
        if first != number:
            raise InvalidArgumentError(
                f"entries[{number}].id repeats entries[{first}].id, {quote(entry.id)}"
            )
    return entries


def check_entry(value: object, field: str) -> Entry:
    if isinstance(value, Entry):
        value = {key: getattr(value, key) for key in _ENTRY_KEYS}
    if not isinstance(value, Mapping):
        raise InvalidArgumentError(f"{field} must be a dict or Entry, not {type(value).__name__}")
    given = {key: item for key, item in value.items() if item is not None}
    if unknown := [key for key in given if key not in _ENTRY_KEYS]:
        raise InvalidArgumentError(
            f"{field} has the unknown key {quote(unknown[0])}; "
            f"the keys are {', '.join(_ENTRY_KEYS)}"
        )
    if missing := [key for key in ("id", "text") if key not in given]:
        raise InvalidArgumentError(f"{field}.{missing[0]} is missing")
    entry = Entry(
        check_id(given["id"], f"{field}.id"),
        check_text(given["text"], f"{field}.text"),
        check_each(given.get("variants", ()), f"{field}.variants", check_text, limits.VARIANTS),
        check_string(given.get("answer", ""), f"{field}.answer", limits.ANSWER_CHARACTERS),
        _check_object(given.get("metadata", {}), f"{field}.metadata"),
    )
    _check_size("".join(entry.variants), f"{field}.variants", limits.VARIANTS_BYTES)
    return entry


def check_etags(value: object) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise InvalidArgumentError(
            f"if_match must be a dict from id to etag, not {type(value).__name__}"
        )
    ids = check_each(value.keys(), "the ids of if_match", check_id, limits.BATCH_ITEMS)
    return {
        own: check_string(value[own], f"if_match[{quote(own)}]", limits.ID_CHARACTERS)
        for own in ids
    }


def check_merge(keep_id: object, merge_ids: object) -> tuple[str, list[str]]:
    keep = check_id(keep_id, "keep_id")
    others = check_each(merge_ids, "merge_ids", check_id, limits.VARIANTS)
    if not others:
        raise InvalidArgumentError("merge_ids is empty; name the entries to merge")
    if keep in others:
        raise InvalidArgumentError(f"merge_ids has {quote(keep)}, which is the entry to keep")
    return keep, list(dict.fromkeys(others))


def check_query(value: object, field: str) -> LabelledQuery:
    if isinstance(value, Mapping) and {"text", "relevant"} <= value.keys():
        text, relevant = value["text"], value["relevant"]
    elif isinstance(value, LabelledQuery):
        text, relevant = value.text, value.relevant
    elif isinstance(value, tuple | list) and len(value) == 2:
        text, relevant = value
    else:
        raise InvalidArgumentError(f"{field} must have a text, and a list of relevant ids")
    ids = [relevant] if isinstance(relevant, str) else relevant
    return LabelledQuery(
        check_text(text, f"{field}.text"),
        check_each(ids, f"{field}.relevant", check_id, limits.TOP_K),
    )


def check_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of a collection that can change."""
    checks: dict[str, Callable[[Any, str], Any]] = {
        "encoder": check_string,
        "pair_model": check_string,
        "precision": lambda value, field: check_share(value, field, 0.8),
        "terms": _check_words,
        "stop_words": _check_words,
        "synonyms": lambda value, field: check_each(
            value, field, _check_group, limits.GLOSSARY_ITEMS
        ),
        "search_answers": _check_flag,
        "log_queries": _check_flag,
        "tuned": _check_untuned,
    }
    for name in given:
        check_choice(name or " ", "the name of a setting", list(checks))
    return {name: checks[name](value, name) for name, value in given.items() if value is not None}


def _check_flag(value: object, field: str) -> bool:
    if not isinstance(value, bool):
        raise InvalidArgumentError(f"{field} must be true or false")
    return value


def _check_words(values: object, field: str, limit: int = limits.GLOSSARY_ITEMS) -> list[str]:
    return check_each(
        values, field, lambda word, at: check_text(word, at, limits.GLOSSARY_CHARACTERS), limit
    )


def _check_group(value: object, field: str) -> list[str]:
    group = _check_words(value, field, limits.SYNONYMS_IN_GROUP)
    if len(group) < 2:
        raise InvalidArgumentError(f"{field} needs two or more words that mean the same")
    return group


def _check_untuned(value: object, field: str) -> bool:
    if value:
        raise InvalidArgumentError(f"{field} can only be set to false; tune the collection instead")
    return False


def check_where(value: object) -> dict[str, Any]:
    where = _check_object(value, "where")
    for key, wanted in where.items():
        field = f"where[{quote(key)}]"
        if isinstance(wanted, dict):
            _check_operators(wanted, field)
        else:
            _check_values(wanted, field, f", or an object of {', '.join(_OPERATORS)}")
    return where


def _check_operators(operators: dict[str, Any], field: str) -> None:
    if not operators:
        raise InvalidArgumentError(f"{field} has no operator; use {', '.join(_OPERATORS)}")
    kinds = set()
    for name, operand in operators.items():
        at = f"{field}[{quote(name)}]"
        if name not in _OPERATORS:
            raise InvalidArgumentError(
                f"{field} has the unknown operator {quote(name)}; use {', '.join(_OPERATORS)}, "
                "or to ask for a value or for any of a list, give it with no operator"
            )
        if name == "$nin" and not isinstance(operand, list):
            raise InvalidArgumentError(f"{at} must be a list; for one value, use $ne")
        if name in ("$ne", "$nin"):
            _check_values(operand, at)
        elif bound := ordinal(operand):
            kinds.add(bound.kind)
        else:
            raise InvalidArgumentError(
                f"{at} is {quote(operand)}; it must be a number, or a date such as '2026-03-01'"
            )
    if len(kinds) > 1:
        raise InvalidArgumentError(f"{field} has both a number and a date as bounds")


def _check_values(value: object, field: str, otherwise: str = "") -> None:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str | int | float) for item in items):
        raise InvalidArgumentError(
            f"{field} must be a string, number or boolean, or a list of them{otherwise}"
        )


def _check_object(value: object, field: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InvalidArgumentError(f"{field} must be a dict, not {type(value).__name__}")
    if not value:
        return {}
    checked: dict[str, Any] = _check_json(value, field, limits.METADATA_LEVELS)
    _check_size(json.dumps(checked, ensure_ascii=False), field, limits.METADATA_BYTES)
    return checked


def _check_json(value: object, field: str, levels: int) -> Any:
    if isinstance(value, Mapping | list | tuple) and levels == 0:
        raise InvalidArgumentError(f"{field} is nested past {limits.METADATA_LEVELS} levels")
    if isinstance(value, Mapping):
        return {
            check_string(key, f"a key of {field}", limits.ID_CHARACTERS): _check_json(
                item, f"{field}[{quote(key)}]", levels - 1
            )
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return check_each(
            value,
            field,
            lambda item, name: _check_json(item, name, levels - 1),
            limits.METADATA_BYTES,
        )
    if isinstance(value, str):
        return check_string(value, field, limits.METADATA_BYTES)
    if isinstance(value, int) and abs(value) > limits.EXACT_INTEGER:
        raise InvalidArgumentError(f"{field} is too large to keep exactly; give it as a string")
    if isinstance(value, float) and not math.isfinite(value):
        raise InvalidArgumentError(f"{field} is {value}, which JSON can't hold")
    if value is None or isinstance(value, int | float):
        return value
    raise InvalidArgumentError(f"{field} is a {type(value).__name__}, which JSON can't hold")


def _check_size(text: str, field: str, limit: int) -> None:
    if (size := len(text.encode())) > limit:
        raise InvalidArgumentError(f"{field} is {size:,} bytes; the limit is {limit:,}")
