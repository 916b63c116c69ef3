"""A dump is JSON Lines: a line of settings, and then a line for each entry, exactly as stored."""

import codecs
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import samesay
from samesay.checks import SETTINGS, check_entries, check_settings, check_string
from samesay_files.json_rows import json_values
from samesay_files.text import decoded, read_bytes

_FORMAT = 1
_MARK = "samesay_dump"


@dataclass(frozen=True)
class Dump:
    language: str
    settings: dict[str, Any]
    tuning: str
    entries: list[samesay.Entry]

    @classmethod
    def of(cls, faq: samesay.Collection) -> Dump:
        info, tuning = faq.info(), faq.get_tuning()
        settings = {name: getattr(info, name) for name in SETTINGS}
        return cls(info.language, settings, tuning, faq.entries())

    def lines(self) -> Iterable[str]:
        head = {_MARK: _FORMAT, "entries": len(self.entries), "language": self.language}
        for value in (head | {"settings": self.settings, "tuning": self.tuning}, *self.entries):
            yield json.dumps(value, ensure_ascii=False, default=asdict) + "\n"


def read_dump(file: Path, content: bytes | None = None) -> Dump | None:
    """None if the file is something else. `content` is its bytes, if they have been read."""
    content = read_bytes(file) if content is None else content
    if not content.removeprefix(codecs.BOM_UTF8).startswith(f'{{"{_MARK}"'.encode()):
        return None
    text, _ = decoded(file, content, "utf-8")
    head, *entries = (value for _, value in json_values(file, text))
    if head[_MARK] != _FORMAT:
        raise samesay.InvalidArgumentError(
            f"{file} was written by a newer samesay; upgrade to read it"
        )
    try:
        if head["entries"] != len(entries):
            raise samesay.InvalidArgumentError(
                f"it has {len(entries):,} of {head['entries']} entries"
            )
        language, tuning = (check_string(head[key], key, 2**24) for key in ("language", "tuning"))
        return Dump(
            language, check_settings(dict(head["settings"])), tuning, check_entries(entries)
        )
    except (samesay.InvalidArgumentError, KeyError, TypeError, ValueError) as error:
        raise samesay.InvalidArgumentError(f"{file} is a damaged dump: {error}") from None
