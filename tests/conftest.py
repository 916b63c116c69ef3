import itertools
import os

import pytest
from hypothesis import settings

from samesay_export.export import export
from samesay_files.entries import read_entries
from support.servers import SAMPLE, Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

for variable in [name for name in os.environ if name.startswith("SAMESAY_")]:
    if variable != "SAMESAY_MODEL_CACHE":
        del os.environ[variable]

os.environ["SAMESAY_SSF_WORDS"] = "5000"  # the full table takes minutes to make
os.environ["OMP_NUM_THREADS"] = "1"  # torch's threads spin while they wait for a busy core

_numbers = itertools.count()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process runs all the tests of the shared server, so the default models load once."""
    for item in items:
        group = "server" if "server" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Bundles of small random models, by name, for tests where meaning doesn't matter."""
    from support.checkpoints import make_checkpoint

    root, bundles = tmp_path_factory.mktemp("tiny"), {}
    for seed, (name, labels) in enumerate({"encoder": 0, "other": 0, "pair": 1}.items()):
        make_checkpoint(root / f"{name}-checkpoint", labels=labels, seed=seed)
        bundles[name] = export(str(root / f"{name}-checkpoint"), root / name).folder
    return bundles


@pytest.fixture(scope="session")
def server(tmp_path_factory, tiny):
    """One server with the default models, which most tests share."""
    models = [f"--model=tiny-{name}={folder}" for name, folder in tiny.items()]
    options = "--workers=2", "--http=127.0.0.1:0", "--metrics=127.0.0.1:0", *models
    with Server(tmp_path_factory.mktemp("shared") / "data", *options) as running:
        yield running


@pytest.fixture(scope="session")
def quick(tiny):
    """Options for a server that starts quickly, on tiny models."""
    return f"--model=embedding={tiny['encoder']}", f"--model=bert={tiny['pair']}", "--workers=1"


@pytest.fixture(scope="session")
def postgres():
    from support.postgres_server import PostgresServer

    with PostgresServer() as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    return server.client


@pytest.fixture
def name():
    return f"test-{next(_numbers)}"


@pytest.fixture
def make_collection(client, name):
    """Makes a collection from entries, or from texts whose ids are then "0", "1" and so on."""

    def make(*entries, **settings):
        collection = client.create_collection(f"{name}-{next(_numbers)}", **settings)
        collection.upsert(
            {"id": str(number), "text": entry} if isinstance(entry, str) else entry
            for number, entry in enumerate(entries)
        )
        return collection

    return make


@pytest.fixture(scope="session")
def faq(client):
    """The sample FAQ. Tests must not change it."""
    collection = client.create_collection("sample")
    collection.upsert(read_entries(SAMPLE))
    return collection


@pytest.fixture(params=["auto", "bm25", "embedding", "sotm", "ssf"])
def method(request):
    return request.param
