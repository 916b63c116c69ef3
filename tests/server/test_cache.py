import asyncio
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import samesay_server
from samesay_search.cache import Cache
from samesay_server.cache.results import ResultCache
from support.redis_server import RedisServer
from support.servers import Server, wait_until

ENTRIES = [
    {"id": str(n), "text": f"how do i pay bill {n}", "variants": [f"settle invoice {n}"]}
    for n in range(20)
]
UNSEEN = [("zorblatt quuxish flimflammery", "the zorblatts were flimflammed")]


class Work:
    def __init__(self):
        self.asked = []
        self.gate = asyncio.Event()
        self.gate.set()

    async def __call__(self, items):
        self.asked += items
        await self.gate.wait()
        await asyncio.sleep(0)
        return [("none", item.encode()) for item in items]


def test_equal_queries_in_flight_are_computed_once_even_if_the_first_caller_goes():
    async def run():
        cache, work = ResultCache(0), Work()
        work.gate.clear()
        calls = [asyncio.create_task(cache.fetch("", [text], work)) for text in "abbaa"]
        await asyncio.sleep(0)
        assert work.asked == ["a", "b"]
        calls[0].cancel()
        work.gate.set()
        values = await asyncio.gather(*calls[1:])
        assert [value for ((_, value),) in values] == [b"b", b"b", b"a", b"a"]
        assert work.asked == ["a", "b", "a"]

    asyncio.run(run())


def test_a_query_does_not_wait_for_a_batch_that_has_the_same_text():
    async def run():
        cache, stuck = ResultCache(10_000), Work()
        stuck.gate.clear()
        batch = asyncio.create_task(cache.fetch("", ["a", "b"], stuck))
        await asyncio.sleep(0)
        assert await asyncio.wait_for(cache.fetch("", ["a"], Work()), 30) == [("none", b"a")]
        assert not batch.done()

    asyncio.run(run())


def test_memory_is_bounded_in_bytes_and_keeps_what_was_used_last():
    cache, asked = Cache(5_000), []
    for item in "abcadab":
        cache.fetch("k", [item], str, lambda items: asked.extend(items) or [bytes(1_000)])
    assert asked == list("abcdb")


@pytest.fixture(scope="module")
def redis():
    with RedisServer() as running:
        yield running


@pytest.fixture(scope="module")
def replicas(redis, tmp_path_factory):
    """Two servers on one database and one Redis, with no memory cache to hide it."""
    root = tmp_path_factory.mktemp("replicas")
    options = [
        "--redis",
        redis.url,
        f"--database=sqlite:///{root}/db",
        "--cache-mb=0",
        "--workers=1",
    ]
    with Server(root / "one", *options) as one, Server(root / "two", *options) as two:
        one.client.create_collection("bills", language="en").upsert(ENTRIES)
        yield one.client, two.client


def redis_hits(client, kind):
    stats = client.cache_stats().get(kind)
    return stats.redis_hits if stats else 0


def stored(redis, kind, count=1):
    return wait_until(
        lambda: len(keys := redis.client.keys(f"samesay:{kind}:*")) >= count and keys, 30
    )


def test_a_second_server_gets_hits_from_the_first_ones_work(redis, replicas):
    one, two = replicas
    expected = (
        one.collection("bills").match("pay the bill", method="ssf"),
        one.similarity(UNSEEN, "ssf"),
    )
    stored(redis, "bm25"), stored(redis, "neighbours", 2)
    assert two.collection("bills").match("Pay the bill!", method="ssf") == expected[0]
    assert two.collection("bills").match("pay the bill", method="ssf") == expected[0]
    assert two.similarity(UNSEEN, "ssf") == expected[1]
    assert all(redis_hits(two, kind) for kind in ("bm25", "result", "neighbours", "model"))
    assert not any(stats.misses for kind, stats in two.cache_stats().items() if kind != "result")


def test_keys_show_no_text_and_every_one_expires(redis, replicas):
    replicas[0].collection("bills").match("secretive invoice")
    stored(redis, "model")
    for key in redis.client.scan_iter():
        assert int(key.rpartition(b":")[2], 16)
        assert 0 < redis.client.ttl(key) <= 24 * 3600


def test_round_trips_do_not_grow_with_the_request(redis, replicas):
    def reads(texts):
        redis.client.config_resetstat()
        replicas[0].collection("bills").match_many(texts, method="ssf")
        return redis.client.info("commandstats")["cmdstat_mget"]["calls"]

    assert reads(["pay xyzzyq"]) == reads([f"pay plugh{c} frob{c} bill" for c in "bcdfghjklm"]) == 4


@pytest.mark.parametrize("spoil", ["garbage", "swap", "cut", "list"])
def test_a_corrupt_or_foreign_value_is_a_miss(redis, replicas, spoil):
    bills, texts = replicas[0].collection("bills"), [f"{spoil} bill 3", f"{spoil} invoice 7"]
    expected = bills.match_many(texts, skip_cache=True)
    redis.client.flushall()
    bills.match_many(texts)
    keys = stored(redis, "result", 2) + stored(redis, "model", 2)
    values = redis.client.mget(keys)
    for key, own, other in zip(keys, values, values[1:] + values[:1], strict=True):
        redis.client.delete(key)
        if spoil == "list":
            redis.client.rpush(key, own)
        else:
            redis.client.set(
                key, {"garbage": b"\x80\x04junk", "swap": other, "cut": own[:-1]}[spoil]
            )
    assert bills.match_many(texts) == expected


@pytest.mark.parametrize("level", ["memory", "redis"])
def test_no_change_ever_leaves_a_stale_result(level, client, redis, replicas, name, method):
    client = client if level == "memory" else replicas[0]
    collection = client.create_collection(name, language="en")

    def recreate():
        client.delete_collection(name)
        client.create_collection(name).upsert(ENTRIES[5:8])

    seen = []
    for change in (
        lambda: collection.upsert(ENTRIES[:5]),
        lambda: collection.upsert([{"id": "2", "text": "pay my bill today", "answer": "new"}]),
        lambda: collection.delete(["2"]),
        lambda: collection.update(synonyms=[["pay", "settle"]], stop_words=["bill"]),
        recreate,
    ):
        change()
        for where in (None, {"absent": 1}):
            fresh = collection.match("pay my bill", 3, method, where, skip_cache=True)
            assert [collection.match("pay my bill", 3, method, where) for _ in range(2)] == [
                fresh
            ] * 2
            seen.append(fresh.hits)
        if level == "redis":
            stored(redis, "result")
    assert seen[0] != seen[2] != seen[4] != seen[8]


@pytest.mark.slow
def test_another_model_under_the_same_name_shares_nothing(redis, tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("SAMESAY_REDIS", redis.url)
    scores = []
    for model in ("encoder", "other", "encoder"):
        with samesay_server.open(tmp_path, workers=1, models={"embedding": tiny[model]}) as client:
            scores.append((client.similarity([("ab", "cd")]), redis_hits(client, "model")))
    assert scores[0][0] == scores[2][0] != scores[1][0]
    assert [hits for _, hits in scores] == [0, 0, 2]


@pytest.mark.parametrize("fault", ["flushed", "frozen", "killed"])
def test_results_are_the_same_when_redis_fails_under_load(redis, replicas, fault):
    bills = replicas[0].collection("bills")
    asked = [
        (f"settle the {fault} bill {n}", m) for n in range(20) for m in ("auto", "bm25", "ssf")
    ]
    expected = [bills.match(text, method=method, skip_cache=True) for text, method in asked]
    breaks, mends = {
        "flushed": (lambda: redis.client.flushall(), lambda: None),
        "frozen": (
            lambda: redis.process.send_signal(signal.SIGSTOP),
            lambda: redis.process.send_signal(signal.SIGCONT),
        ),
        "killed": (redis.kill, redis.start),
    }[fault]
    with ThreadPoolExecutor(4) as threads:
        calls = [threads.submit(bills.match, text, method=method) for text, method in asked * 4]
        calls[80].result()
        breaks()
        try:
            assert [call.result() for call in calls] == expected * 4
        finally:
            mends()
    before = redis_hits(replicas[0], "result")
    assert wait_until(lambda: bills.match("pay") and redis_hits(replicas[0], "result") > before, 30)
