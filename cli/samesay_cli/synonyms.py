"""Tells a user which groups of synonyms act as one."""

from collections.abc import Sequence

from samesay.checks import quote

_MOST_NOTES = 10


def joined_groups(groups: Sequence[Sequence[str]]) -> list[str]:
    """A sentence for each set of groups that the glossary joins, as they share a word."""
    if len(groups) < 2:
        return []
    from samesay_methods.glossary import Glossary

    glossary = Glossary(synonyms=groups)
    by_meaning: dict[tuple[str, ...], list[str]] = {}
    for group in groups:
        by_meaning.setdefault(glossary.read(group[0]).words, []).append(quote(", ".join(group)))
    notes = [
        f"The synonym groups {' and '.join(own[:5])}"
        + (f" and {len(own) - 5:,} more" if len(own) > 5 else "")
        + " share a word, so they are joined: all their words mean the same."
        for own in by_meaning.values()
        if len(own) > 1
    ]
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"So are {len(notes) - _MOST_NOTES:,} more sets of groups."]
    return notes
