"""A column that is marked as "text or JSON" can hold any value, which a plain cell can't."""

import json
from typing import Any

MARK = " (text or JSON)"
_AS_EXCEL_SAVES = {"TRUE": True, "FALSE": False}


def value_of(cell: str) -> Any:
    try:
        return json.loads(cell, strict=False)
    except ValueError, RecursionError:
        return _AS_EXCEL_SAVES.get(cell, cell)


def text_of(cell: str) -> str:
    """In a field that is always text, only a string in quotes is JSON."""
    return str(value_of(cell)) if cell.startswith('"') else cell
