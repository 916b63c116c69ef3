"""What a server finds around it as it starts."""

import pytest

from support.redis_server import RedisServer
from support.servers import Server, run_command


@pytest.mark.parametrize("database", ["", "?db=1"])
def test_a_redis_cluster_is_refused(tmp_path, quick, database):
    with RedisServer("--cluster-enabled", "yes", "--cluster-port", "0") as redis:
        options = "--data", tmp_path, "--listen=127.0.0.1:0", f"--redis={redis.url}{database}"
        assert "Redis Cluster" in run_command("serve", *options, *quick, status=2).stderr


def test_a_redis_that_is_down_does_not_stop_the_server(tmp_path, quick):
    with Server(tmp_path / "data", *quick, f"--redis=unix://{tmp_path}/absent") as server:
        assert server.client.embed(["a"])


@pytest.mark.slow
def test_with_no_writable_home_the_caches_go_in_the_data_folder(tmp_path, tiny, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("HOME", str(tmp_path / "file/home"))  # which not even root can make
    for name in ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "SAMESAY_MODEL_CACHE"):
        monkeypatch.delenv(name, raising=False)
    # As in a read-only installation, Numba can't keep its cache beside the code.
    monkeypatch.setenv(
        "NUMBA_CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator,UserWideCacheLocator"
    )
    model = f"--model=embedding={tiny['encoder']}-checkpoint"
    with Server(tmp_path / "data", model, "--workers=1") as server:
        faq = server.client.create_collection("c")
        faq.upsert([{"id": "pin", "text": "reset my pin"}])
        assert faq.match("reset pin").hits[0].id == "pin"
    assert list(tmp_path.glob("data/cache/samesay/bundles/*"))
    assert list(tmp_path.glob("data/cache/numba/*/*.nbc"))
