"""The calls that `samesay load-test` makes."""

import asyncio
import random
import secrets
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Literal

from samesay import AsyncClient
from samesay_cli.load import Load, Summary, run_load

Call = Literal["match", "batch-match", "score-pairs", "rank", "embed", "upsert", "get", "delete"]

_WRITTEN_IDS = 1_000


@dataclass(frozen=True)
class Traffic:
    texts: Sequence[str]
    call: Call = "match"
    collection: str = ""
    method: str = ""
    batch: int = 10  # texts a call, for those that take several
    writes: float = 0
    skip_cache: bool = False

    @property
    def needs_collection(self) -> bool:
        return self.call not in ("score-pairs", "rank", "embed") or self.writes > 0


async def run_traffic(connect: Callable[[], AsyncClient], traffic: Traffic, load: Load) -> Summary:
    """Each client has its own connection. The entries that it writes are deleted afterwards."""
    prefix, chance = f"load-test-{secrets.token_hex(4)}", random.Random(0)
    ids = [f"{prefix}-{number}" for number in range(_WRITTEN_IDS)]

    def send(number: int) -> Awaitable[object]:
        client = clients[number % len(clients)]
        if chance.random() < traffic.writes:
            return _call(client, traffic, "upsert", [number], ids)
        size = 1 if traffic.call == "match" else traffic.batch
        return _call(client, traffic, traffic.call, range(number * size, (number + 1) * size), ids)

    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(connect()) for _ in range(load.clients)]
        if traffic.writes or traffic.call == "upsert":
            stack.push_async_callback((await clients[0].collection(traffic.collection)).delete, ids)
        await asyncio.gather(*(client.list_models() for client in clients))
        await _call(clients[0], traffic, traffic.call, [-1], ids)  # loads models, or fails early
        return await run_load(send, load)


def _call(
    client: AsyncClient, traffic: Traffic, call: Call, numbers: Sequence[int], ids: Sequence[str]
) -> Awaitable[object]:
    texts = [traffic.texts[number % len(traffic.texts)] for number in numbers]
    method, skip = traffic.method, traffic.skip_cache
    if call == "score-pairs":
        return client.similarity([(texts[0], text) for text in texts], method, skip_cache=skip)
    if call == "rank":
        return client.rank(texts[0], texts, method, skip_cache=skip)
    if call == "embed":
        return client.embed(texts, skip_cache=skip)
    faq = client.collection(traffic.collection)
    if call == "match":
        return faq.match(texts[0], method=method, skip_cache=skip, skip_log=True)
    if call == "batch-match":
        return faq.match_many(texts, method=method, skip_cache=skip, skip_log=True)
    entries = {ids[number % len(ids)]: text for number, text in zip(numbers, texts, strict=True)}
    if call == "upsert":
        return faq.upsert({"id": entry_id, "text": text} for entry_id, text in entries.items())
    return faq.get(list(entries)) if call == "get" else faq.delete(list(entries))
