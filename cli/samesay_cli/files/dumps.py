"""A dump is JSON Lines: a line of settings, and then a line for each entry, exactly as stored."""

import codecs
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import samesay
from samesay.checks import check_entries, check_settings, check_string
from samesay_cli.files.json_rows import json_values
from samesay_cli.files.text import read_bytes, read_text

_FORMAT = 1
_MARK = "samesay_dump"
_SETTINGS = "encoder", "pair_model", "precision", "terms", "synonyms", "stop_words"


@dataclass(frozen=True)
class Dump:
    language: str
    settings: dict[str, Any]
    tuning: str
    entries: list[samesay.Entry]

    @classmethod
    def of(cls, faq: samesay.Collection) -> Dump:
        info, tuning = faq.info(), faq.get_tuning()
        settings = {name: getattr(info, name) for name in _SETTINGS}
        return cls(info.language, settings, tuning, faq.entries())

    def lines(self) -> Iterable[str]:
        head = {_MARK: _FORMAT, "entries": len(self.entries), "language": self.language}
        for value in (head | {"settings": self.settings, "tuning": self.tuning}, *self.entries):
            yield json.dumps(value, ensure_ascii=False, default=asdict) + "\n"


def read_dump(file: Path) -> Dump | None:
    """None if the file is something else."""
    if file.is_fifo():  # a look at its start would use that part up
        raise samesay.InvalidArgumentError(f"{file} is a pipe; save it as a file, and import that")
    if not read_bytes(file, 40).removeprefix(codecs.BOM_UTF8).startswith(f'{{"{_MARK}"'.encode()):
        return None
    head, *entries = (value for _, value in json_values(file, read_text(file, "utf-8")))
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
