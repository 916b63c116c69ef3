"""Makes each slow thing once, however many callers wait for it."""

import asyncio
from collections.abc import Awaitable, Callable


class Once[T]:
    def __init__(self) -> None:
        self.done: dict[str, T] = {}
        self._running: dict[str, asyncio.Task[T]] = {}

    async def get(self, name: str, make: Callable[[], Awaitable[T]]) -> T:
        """The work outlives an impatient caller. If it fails, the next caller tries again."""
        if name in self.done:
            return self.done[name]
        if name not in self._running:
            self._running[name] = asyncio.create_task(self._run(name, make))
        return await asyncio.shield(self._running[name])

    async def _run(self, name: str, make: Callable[[], Awaitable[T]]) -> T:
        try:
            self.done[name] = await make()
        finally:
            del self._running[name]
        return self.done[name]
