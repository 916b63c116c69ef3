"""Random metadata and filters, and a plain Python filter to hold the real one to."""

import operator

from hypothesis import strategies as st

NUMBERS = {"1": 1, "2": 2, "2.50": 2.5, "-1": -1}
DATES = ["2026-01-31", "2026-01-31T08:00:00", "2026-10-01"]  # which also sort as strings
SCALARS = [0, 1, 2, 2.5, True, "eu", "", *NUMBERS, *DATES]
COMPARISONS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def random_metadata(chance):
    values = [*SCALARS, None, {"x": 1}, [], *(chance.sample(SCALARS, 2) for _ in range(4))]
    return {key: chance.choice(values) for key in "ab" if chance.random() < 0.85}


def random_filter(chance):
    def test():
        bounds = chance.choice([[0, 1, 2, "2"], [0, 1, 2.5], DATES])
        ranges = {name: chance.choice(bounds) for name in COMPARISONS}
        negations = {"$ne": chance.choice(SCALARS), "$nin": chance.sample(SCALARS, 3)}
        operators = chance.sample(list((ranges | negations).items()), chance.choice([1, 1, 2]))
        return chance.choice([dict(operators)] * 5 + [chance.sample(SCALARS, 6), 1])

    return {key: test() for key in chance.choice(["a", "b"] * 4 + ["ab", "ac"])}


METADATA = st.randoms(use_true_random=True).map(random_metadata)
FILTERS = st.randoms(use_true_random=True).map(random_filter)


def passes(metadata, where):
    return all(_passes(metadata.get(key), wanted) for key, wanted in where.items())


def _passes(value, wanted):
    if value is None:
        return False
    items = _listed(value)
    if not isinstance(wanted, dict):
        return any(_equal(item, own) for item in items for own in _listed(wanted))
    unwanted = [*_listed(wanted.get("$ne", [])), *wanted.get("$nin", [])]
    bounds = {name: bound for name, bound in wanted.items() if name in COMPARISONS}
    return not any(_alike(item, own) for item in items for own in unwanted) and (
        not bounds or any(all(_within(item, *own) for own in bounds.items()) for item in items)
    )


def _listed(value):
    return value if isinstance(value, list) else [value]


def _number(value):
    return (
        value if type(value) in (int, float) else NUMBERS.get(value) if type(value) is str else None
    )


def _equal(a, b):
    return type(a) is type(b) and a == b


def _alike(a, b):
    return _equal(a, b) or (_number(a) is not None and _number(a) == _number(b))


def _within(item, name, bound):
    if bound in DATES:
        return item in DATES and COMPARISONS[name](item, bound)
    return _number(item) is not None and COMPARISONS[name](_number(item), _number(bound))
