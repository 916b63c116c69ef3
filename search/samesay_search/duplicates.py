"""Groups the entries that say the same. Only near neighbours are ever compared."""

import itertools
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from samesay.types import DuplicateGroup
from samesay_methods.fusion import crowding_at
from samesay_methods.lazy_faiss import load_faiss
from samesay_methods.normalise import exact_form
from samesay_methods.sameness import DEFAULT_SAMENESS
from samesay_search.index.vectors import neighbour_search
from samesay_search.index.view import View
from samesay_search.matching.comparing import aligned, sameness_of, stored_text
from samesay_search.matching.defaults import judge
from samesay_search.matching.recall import DEPTH
from samesay_search.matching.verifying import Case, hidden_difference, judged
from samesay_search.model import Model

_NEIGHBOURS = 2 * DEPTH
_ROWS_PER_STEP = 1_000
_SLACK_WITHIN_GROUP = 0.05
_SAMPLE_OF_GROUP = 4


class _Link(NamedTuple):
    score: float
    row: int
    other: int
    crowding: float = 0


def find_duplicates(
    view: View, given: float | None, encoder: Model, threads: int = 1
) -> list[DuplicateGroup]:
    """A threshold that is given is a raw cosine, as are the groups' scores."""
    view, threshold = view.measured(view.reference, not given), given or DEFAULT_SAMENESS
    view = replace(view, live=view.live & ~view.is_label)
    load_faiss().omp_set_num_threads(threads)
    rows, links = _distinct_rows(view)
    if len(rows) > 1:
        languages = view.is_chinese[rows].astype(np.int64)
        scales = [[view.reference.stored_scale(a, b) for b in (False, True)] for a in (False, True)]
        least = np.array([[scale.raw(threshold) for scale in own] for own in scales])
        vectors = view.vectors.vectors(np.array(rows))
        index = neighbour_search(vectors)
        crowding: dict[int, float] = {}
        near: set[tuple[int, int]] = set()
        for start in range(0, len(rows), _ROWS_PER_STEP):
            nearest = index.search(vectors[start : start + _ROWS_PER_STEP], _NEIGHBOURS)
            for number, (cosines, places) in enumerate(zip(*nearest, strict=True), start):
                row, others = rows[number], cosines[places >= 0][1 : DEPTH + 1]
                farthest = (
                    view.stored_scale(row, row).standard(others[-1]) if len(others) > 2 else 0
                )
                crowding[row] = crowding_at(float(farthest))
                is_close = cosines >= least[languages[number], languages[places]]
                close = (rows[place] for place in places[is_close].tolist())
                near.update((min(row, other), max(row, other)) for other in close)
        found = _links(view, near, crowding, threshold)
        links += _verified(view, found, encoder)
    return _groups(view, links, threshold)


def _distinct_rows(view: View) -> tuple[list[int], list[_Link]]:
    """One row for each wording, and links to its copies. The order of writes has no say."""
    firsts: dict[str, int] = {}
    copies = []
    for row in sorted(np.flatnonzero(view.live).tolist(), key=lambda row: view.entry(row).id):
        first = firsts.setdefault(exact_form(view.phrasings[row].text), row)
        if first != row and sameness_of(view, first, row, 0, 1):
            copies.append(_Link(1.0, first, row))
    return list(firsts.values()), copies


def _links(
    view: View, near: set[tuple[int, int]], crowding: dict[int, float], threshold: float
) -> list[_Link]:
    links = []
    for row, other in near:
        if view.slots[row] != view.slots[other]:
            shared = (crowding[row] + crowding[other]) / 2
            if score := sameness_of(view, row, other, shared, threshold, is_judged=True):
                links.append(_Link(score, row, other, shared))
    return links


def _verified(view: View, links: list[_Link], encoder: Model) -> list[_Link]:
    kept = []
    for part in itertools.batched(links, _ROWS_PER_STEP, strict=False):
        cases = []
        for link in part:
            row, other = sorted((link.row, link.other), key=view.wording)
            scale = view.reference.stored_scales[
                view.is_chinese.item(row), view.is_chinese.item(other)
            ]
            pair = aligned(view, stored_text(view, row), other, view.live)
            cases.append(
                Case(pair, scale.standard(view.vectors.cosine(row, other)), view.reference)
            )
        for link, case, conflict in zip(part, cases, judged(cases, encoder, judge()), strict=True):
            if not (conflict or hidden_difference(case.pair, is_truncated=False)):
                kept.append(link)
    return kept


def _groups(view: View, links: list[_Link], threshold: float) -> list[DuplicateGroup]:
    """Joins the surest first, and only groups whose members all agree, so that no chain forms."""

    linked = {frozenset((link.row, link.other)) for link in links}

    def entry_id(row: int) -> str:
        return view.entry(row).id

    def agree(ours: list[int], theirs: list[int], crowding: float) -> bool:
        pairs = itertools.product(ours[:_SAMPLE_OF_GROUP], theirs[:_SAMPLE_OF_GROUP])
        floor = threshold - _SLACK_WITHIN_GROUP
        return all(
            frozenset(own) in linked or sameness_of(view, *own, crowding, floor) for own in pairs
        )

    members: dict[str, list[int]] = {}  # the entries of one group share one list of their rows
    weakest: dict[int, float] = {}
    for link in sorted(links, key=lambda k: (-k.score, sorted(map(entry_id, (k.row, k.other))))):
        small, large = sorted(
            (members.get(entry_id(row), [row]) for row in (link.row, link.other)), key=len
        )
        if entry_id(small[0]) == entry_id(large[0]) or not agree(small, large, link.crowding):
            continue
        members.update((entry_id(row), large) for row in (large[0], *small))
        large += small
        weakest[large[0]] = view.stored_scale(link.row, link.other).raw(link.score)
    groups = []
    for first, rows in {rows[0]: rows for rows in members.values()}.items():
        entries = sorted((view.entry(row) for row in rows), key=lambda e: e.id)
        groups.append(
            DuplicateGroup([e.id for e in entries], [e.text for e in entries], weakest[first])
        )
    return sorted(groups, key=lambda group: (-group.score, group.ids))
