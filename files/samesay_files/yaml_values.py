"""Reads YAML as the values that JSON has. A word such as `no`, a date or 007 stays as written.

PyYAML's own loaders recurse with no limit, let aliases multiply, and keep only the last of two
equal keys, so values are built here from its parser's events.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from samesay import InvalidArgumentError
from samesay.checks import quote
from samesay_files.json_rows import MOST_LEVELS, TOO_DEEP

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # PyYAML may be built without libyaml
_LIKE_JSON = re.compile(r"true|false|-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,15})?")
_NULLS = "", "~", "null"
_CORE_TAG = re.compile(r"!|tag:yaml\.org,2002:(str|seq|map|int|float|bool|null|timestamp)")
_MOST_GROWTH = 10  # times the file's size
_LEAST_ALLOWANCE = 2**20
_NODE_BYTES = 8


@dataclass
class _Node:
    value: Any = None
    size: int = _NODE_BYTES  # with its aliases written out
    levels: int = 0
    written: str | None = None  # of a scalar


@dataclass
class _Open:
    """A list or mapping whose end has not come yet."""

    anchor: str | None
    node: _Node
    key: str | None = None
    merged: dict[str, Any] = field(default_factory=dict)


def yaml_values(file: Path, text: str, most_bytes: int) -> Iterator[tuple[str, Any]]:
    """Each document, with its place."""
    builder = _Builder(min(most_bytes, max(_MOST_GROWTH * len(text), _LEAST_ALLOWANCE)))
    line = start = 1
    try:
        for event in yaml.parse(text, _LOADER):
            line = event.start_mark.line + 1 if event.start_mark else line
            if isinstance(event, yaml.DocumentStartEvent):
                start = line
            elif (document := builder.read(event)) and document.value is not None:
                yield f"{file}, line {start}", document.value
    except yaml.YAMLError as error:
        if mark := getattr(error, "problem_mark", None):
            line = mark.line + 1
        cause = getattr(error, "problem", None) or getattr(error, "reason", error)
        raise InvalidArgumentError(
            f"{file}, line {line}: not YAML: {cause}; check its indents, and put quotes round a "
            "text that holds a colon"
        ) from None
    except InvalidArgumentError as error:
        raise InvalidArgumentError(f"{file}, line {line}: {error}") from None


class _Builder:
    def __init__(self, most_repeated_bytes: int) -> None:
        self._most_repeated, self._repeated = most_repeated_bytes, 0
        self._anchors: dict[str | None, _Node] = {}
        self._open: list[_Open] = []

    def read(self, event: yaml.Event) -> _Node | None:
        """Returns the document that this event completes, if any."""
        if (tag := getattr(event, "tag", None)) and not _CORE_TAG.fullmatch(tag):
            raise InvalidArgumentError(f"the tag {quote(tag)} can't be read; write the text itself")
        if isinstance(event, yaml.ScalarEvent):
            node = self._anchors[event.anchor] = _scalar(event)
        elif isinstance(event, yaml.AliasEvent):
            node = self._alias(event.anchor)
        elif isinstance(event, yaml.CollectionStartEvent):
            self._check_levels(1)
            empty: Any = {} if isinstance(event, yaml.MappingStartEvent) else []
            self._open.append(_Open(event.anchor, _Node(empty, levels=1)))
            return None
        elif isinstance(event, yaml.CollectionEndEvent):
            ended = self._open.pop()
            node = self._anchors[ended.anchor] = ended.node
            if ended.merged:
                node.value = ended.merged | node.value
        else:
            return None
        if not self._open:
            return node
        _add(self._open[-1], node)
        return None

    def _alias(self, anchor: str | None) -> _Node:
        if not (node := self._anchors.get(anchor)):
            raise InvalidArgumentError(
                f"{quote(f'*{anchor}')} names no earlier value; if it is text, put it in quotes"
            )
        self._check_levels(node.levels)
        self._repeated += node.size
        if self._repeated > self._most_repeated:
            raise InvalidArgumentError(
                f"its aliases expand past the limit of {self._most_repeated:,} bytes; write the "
                "values out"
            )
        return node

    def _check_levels(self, more: int) -> None:
        if len(self._open) + more > MOST_LEVELS:
            raise InvalidArgumentError(TOO_DEEP)


def _scalar(event: yaml.ScalarEvent) -> _Node:
    """It is a number or a truth value only if that would be written the same again."""
    written = event.value
    value: Any = written.rstrip("\n")  # which a block of lines ends with
    if not event.style and not event.tag:
        if written in _NULLS:
            value = None
        elif _LIKE_JSON.fullmatch(written) and json.dumps(json.loads(written)) == written:
            value = json.loads(written)
    return _Node(value, _NODE_BYTES + len(written), written=written)


def _add(parent: _Open, child: _Node) -> None:
    node = parent.node
    node.size, node.levels = node.size + child.size, max(node.levels, child.levels + 1)
    if isinstance(node.value, list):
        node.value.append(child.value)
    elif parent.key is None:
        if child.written is None:
            raise InvalidArgumentError("a key must be text; put it in quotes")
        if child.written in node.value:
            raise InvalidArgumentError(f"the key {quote(child.written)} comes twice")
        parent.key = child.written
    else:
        sources = child.value if isinstance(child.value, list) else [child.value]
        if parent.key == "<<" and all(isinstance(source, dict) for source in sources):
            for source in reversed(sources):  # the first wins
                parent.merged |= source
        else:
            node.value[parent.key] = child.value
        parent.key = None
