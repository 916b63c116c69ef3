"""Works out what importing a file would change in a collection."""

import functools
import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Any

from rapidfuzz import fuzz

from samesay import Entry, InvalidArgumentError
from samesay.checks import check_entry, quote
from samesay_files.tables import Table

# Compared as JSON, since 1 and True are equal.
_json = functools.partial(json.dumps, sort_keys=True)
_LEAST_RATIO_OF_A_REWORDING = 60
_FEWEST_REPLACED_TO_ASK = 10


@dataclass
class ImportPlan:
    added: list[Entry] = field(default_factory=list)
    changed: list[tuple[Entry, Entry]] = field(default_factory=list)  # the old and the new
    deleted: list[Entry] = field(default_factory=list)

    @classmethod
    def between(cls, stored: dict[str, Entry], entries: list[Entry]) -> ImportPlan:
        changes, ids = cls(), {entry.id for entry in entries}
        for entry in entries:
            if not (old := stored.get(entry.id)):
                changes.added.append(entry)
            elif old != entry or _json(old.metadata) != _json(entry.metadata):
                changes.changed.append((old, entry))
        changes.deleted = [old for old in stored.values() if old.id not in ids]
        return changes

    def rows(self) -> Iterator[dict[str, Any]]:
        """What would be lost comes first."""
        for old in self.deleted:
            yield {"change": "delete", "id": old.id, "text": old.text}
        for old, new in self.changed:
            names = [
                own.name
                for own in fields(Entry)
                if _json(getattr(old, own.name)) != _json(getattr(new, own.name))
            ]
            yield {"change": "change", "id": new.id, "text": new.text, "fields": names}
        for new in self.added:
            yield {"change": "add", "id": new.id, "text": new.text}

    def heavy_loss(self, count: int) -> str:
        """What needs the user's consent, in a collection of `count` entries, if anything does."""
        # Two unrelated files may both number their rows from 1.
        replaced = [old for old, new in self.changed if _is_another_question(old, new)]
        replaced = replaced if len(replaced) >= _FEWEST_REPLACED_TO_ASK else []
        if not is_much(len(lost := self.deleted + replaced), count):
            return ""
        counts = {"delete": len(self.deleted), "put another question in": len(replaced)}
        what = " and ".join(f"{verb} {number:,}" for verb, number in counts.items() if number)
        return f"{what} of the {count:,} entries, such as {quote(lost[0].text)}"


def is_much(removed: int, stored: int) -> bool:
    """Edits seldom remove over a fifth. A wrong, empty or cut file usually does."""
    return 5 * removed > stored


def _is_another_question(old: Entry, new: Entry) -> bool:
    return old.text not in new.variants and (
        fuzz.ratio(old.text, new.text) < _LEAST_RATIO_OF_A_REWORDING
    )


def with_kept_fields(
    entries: list[Entry], stored: dict[str, Entry], table: Table, sync: bool
) -> list[Entry]:
    """The file's entries, with the stored value of each field that the file has no column for."""
    columns, keys = table.columns, set(table.other_columns())
    # Rows that share an id give variants with no column for them. Only --sync removes any.
    has_rows_of_variants = "variants" not in columns and any(own.variants for own in entries)
    keeps_variants = "variants" not in columns and not (has_rows_of_variants and sync)
    # Rows of only a text and an intent are examples, and the first is no better than the rest.
    keeps_text = has_rows_of_variants and not sync and "answer" not in columns

    def completed(new: Entry, old: Entry) -> Entry:
        if keeps_variants:
            text = old.text if keeps_text else new.text
            known = {text, *old.variants}
            more = [own for own in (new.text, *new.variants) if own not in known]
            new = replace(new, text=text, variants=old.variants + more)
        if "answer" not in columns:
            new = replace(new, answer=old.answer)
        if "metadata" not in columns:
            kept = {key: value for key, value in old.metadata.items() if key not in keys}
            new = replace(new, metadata=kept | new.metadata)
        try:
            return check_entry(new, "its entry")
        except InvalidArgumentError as error:
            raise InvalidArgumentError(
                f"{table.file}: with what is stored under the id {quote(new.id)}, {error}"
            ) from None

    return [completed(new, stored[new.id]) if new.id in stored else new for new in entries]


def repeated_questions(entries: list[Entry]) -> list[list[str]]:
    """The ids of each group of entries that have the same question and different answers."""
    from samesay_methods.normalise import exact_form, normalise  # slow for a command to load

    texts = [(text, own) for own in entries if own.answer for text in (own.text, *own.variants)]
    forms = [exact_form(normalise(text)) for text, _ in texts]
    counts = Counter(forms)
    # The full key is far slower, and only tells apart texts that have the same form.
    if not (alike := [own for own, form in zip(texts, forms, strict=True) if counts[form] > 1]):
        return []
    from samesay_methods.verifying.details import question_key

    groups: defaultdict[Hashable, dict[str, str]] = defaultdict(dict)
    for text, entry in alike:
        groups[question_key(text)][entry.id] = entry.answer
    found = {tuple(own): None for own in groups.values() if len(set(own.values())) > 1}
    return list(map(list, found))
