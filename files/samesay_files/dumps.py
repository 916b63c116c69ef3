"""A dump is JSON Lines: a line of settings and feedback, and then a line for each entry."""

import codecs
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import samesay
from samesay.checks import SETTINGS, check_each, check_entries, check_settings, check_string
from samesay.feedback import check_feedback
from samesay_files.json_rows import json_values
from samesay_files.showing import print_notes
from samesay_files.text import decoded, read_bytes

_FORMAT = 2  # 1 has no feedback
_MARK = "samesay_dump"


@dataclass(frozen=True)
class Dump:
    language: str
    settings: dict[str, Any]
    tuning: str
    entries: list[samesay.Entry]
    feedback: list[samesay.Feedback]

    @classmethod
    def of(cls, faq: samesay.Collection) -> Dump:
        info, tuning = faq.info(), faq.get_tuning()
        settings = {name: getattr(info, name) for name in SETTINGS}
        entries, feedback = faq.entries(), []
        try:
            feedback = faq.list_feedback() if info.feedback_count else []
        except samesay.PermissionDeniedError:
            print_notes([f"Left out {info.feedback_count:,} labels, which need a write key."])
        ids = {"", *(entry.id for entry in entries)}  # an entry may have come since they were read
        feedback = [label for label in feedback if label.entry_id in ids]
        return cls(info.language, settings, tuning, entries, feedback)

    def lines(self) -> Iterable[str]:
        head = {_MARK: _FORMAT, "entries": len(self.entries), "language": self.language}
        head |= {"settings": self.settings, "tuning": self.tuning}
        for value in (head | {"feedback": list(map(_written, self.feedback))}, *self.entries):
            yield json.dumps(value, ensure_ascii=False, default=asdict) + "\n"


def _written(label: samesay.Feedback) -> list[str | None]:
    time = label.create_time.isoformat() if label.create_time else None
    return [label.text, label.verdict, label.entry_id, time]


def _label(written: Any, field: str) -> samesay.Feedback:
    text, verdict, entry_id, time = written
    label = samesay.Feedback(text, verdict, entry_id, "", time and datetime.fromisoformat(time))
    return check_feedback(label, field)


def read_dump(file: Path, content: bytes | None = None) -> Dump | None:
    """None if the file is something else. `content` is its bytes, if they have been read."""
    content = read_bytes(file) if content is None else content
    if not content.removeprefix(codecs.BOM_UTF8).startswith(f'{{"{_MARK}"'.encode()):
        return None
    text, _ = decoded(file, content, "utf-8")
    head, *entries = (value for _, value in json_values(file, text))
    if head[_MARK] not in range(1, _FORMAT + 1):
        raise samesay.InvalidArgumentError(
            f"{file} was written by a newer samesay; upgrade to read it"
        )
    try:
        if head["entries"] != len(entries):
            raise samesay.InvalidArgumentError(
                f"it has {len(entries):,} of {head['entries']} entries"
            )
        language, tuning = (check_string(head[key], key, 2**24) for key in ("language", "tuning"))
        feedback = check_each(head.get("feedback", ()), "feedback", _label)
        settings = check_settings(dict(head["settings"]))
        return Dump(language, settings, tuning, check_entries(entries), feedback)
    except (samesay.InvalidArgumentError, KeyError, TypeError, ValueError) as error:
        raise samesay.InvalidArgumentError(f"{file} is a damaged dump: {error}") from None
