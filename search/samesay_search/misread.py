"""Finds the entries that must be prepared again when the way of reading text changes."""

import numpy as np

from samesay_search.index.view import View
from samesay_search.records import CollectionSettings, Misread


def find_misread(view: View, settings: CollectionSettings, earlier: Misread | None) -> Misread:
    """Entries that an earlier search found right are passed over.

    So when another server's write forces a second try, that one can get in before the next write.
    """
    glossary, unchecked = settings.glossary(), view.live & ~view.is_label
    if earlier:
        is_open = (view.keys > earlier.newest_key) | np.isin(view.keys, earlier.keys)
        unchecked = unchecked & is_open[view.slots]
    rows = [
        row
        for row in np.flatnonzero(unchecked).tolist()
        if glossary.read(view.wording(row)) != view.phrasings[row]
    ]
    slots = np.unique(view.slots[rows])
    entries = [view.entries[slot] for slot in slots.tolist()]
    return Misread(entries, view.keys[slots].tolist(), int(view.keys.max(initial=0)))
