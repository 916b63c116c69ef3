"""The usual names of columns, and the usual ways of writing their cells."""

import json
from collections.abc import Iterable
from typing import Any

# The likeliest name comes first.
_NAMES = {
    "id": ("id", "编号"),
    "text": ("text", "question", "query", "q", "prompt", "问题", "标准问"),
    "variants": ("variants", "相似问"),
    "answer": ("answer", "a", "response", "completion", "答案", "回答"),
    "metadata": ("metadata",),
    "relevant": ("relevant", "expected", "entry", "label"),
    "text_a": ("text_a", "text1", "question1", "sentence1", "q1", "a", "问题1", "句子1"),
    "text_b": ("text_b", "text2", "question2", "sentence2", "q2", "b", "问题2", "句子2"),
    "label": ("label", "is_duplicate", "score", "标签"),
}


def names_column(cells: Iterable[str], field: str) -> bool:
    return any(cell.lower() in _NAMES[field] for cell in cells)


def take_column(values: dict[str, Any], field: str, default: Any = None) -> Any:
    """Removes and returns the value that goes by one of the field's usual names."""
    keys = {key.strip().lower(): key for key in values}
    return next((values.pop(keys[name]) for name in _NAMES[field] if name in keys), default)


def as_text(value: Any) -> Any:
    """JSON often gives ids, and answers such as 42, as numbers."""
    return str(value) if type(value) in (int, float) else value


def as_list(value: Any) -> list[Any]:
    """A cell holds a JSON list, or items with "|" or a line break between."""
    if isinstance(listed := as_json(value), list):
        return listed
    if isinstance(value, str):
        return [part.strip() for part in value.replace("|", "\n").split("\n") if part.strip()]
    return [] if value is None else [value]


def as_json(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value
