"""Remembers a function's results, without letting long inputs fill memory."""

import functools
from collections.abc import Callable, Hashable
from typing import Any


def memoised_if_short[R, A: Hashable](
    count: int, size: Callable[[Any], int] = len, longest: int = 40
) -> Callable[[Callable[[A], R]], Callable[[A], R]]:
    def decorate(function: Callable[[A], R]) -> Callable[[A], R]:
        remembered = functools.lru_cache(count)(function)

        @functools.wraps(function)
        def call(argument: A) -> R:
            return remembered(argument) if size(argument) <= longest else function(argument)

        return call

    return decorate
