import asyncio
import json
import shutil

import numpy as np
import pytest

from samesay_models.bundle import MANIFEST, PROBE_OUTPUTS
from samesay_models.errors import BundleError
from samesay_server.models.loading import load_model
from samesay_workers.pool import open_pool
from support.checkpoints import add_sentence_settings, make_checkpoint
from support.servers import Server


@pytest.fixture
def load(tmp_path):
    async def run(source):
        async with open_pool("cpu", 1) as pool:
            return await load_model("m", str(source), pool, tmp_path / "cache")

    return lambda source: asyncio.run(run(source))


def spoil_probes(bundle):
    """To the check, this is what a CPU whose int8 products saturate looks like."""
    np.save(bundle / PROBE_OUTPUTS, -np.load(bundle / PROBE_OUTPUTS))
    manifest = json.loads((bundle / MANIFEST).read_text())
    (bundle / MANIFEST).write_text(json.dumps(manifest | {"checksums": {}}))


def test_a_checkpoint_is_exported_once_and_again_when_it_changes(tmp_path, load):
    make_checkpoint(tmp_path / "source")
    first = load(tmp_path / "source")
    assert load(tmp_path / "source").graph == first.graph
    make_checkpoint(tmp_path / "source", seed=1)
    assert load(tmp_path / "source").ref != first.ref


def test_a_precision_that_fails_on_this_machine_gives_way_to_one_that_passes(tmp_path, load):
    make_checkpoint(tmp_path / "source")
    first = load(tmp_path / "source")
    spoil_probes(*(tmp_path / "cache/bundles").iterdir())
    second = load(tmp_path / "source")
    assert (first.manifest.precision, second.manifest.precision) == ("int8", "fp32")
    assert first.ref == second.ref


def test_a_given_bundle_that_fails_on_this_machine_is_refused(tmp_path, tiny, load):
    spoil_probes(shutil.copytree(tiny["encoder"], tmp_path / "bundle"))
    with pytest.raises(BundleError, match="--precision fp32"):
        load(tmp_path / "bundle")


def test_first_use_shows_progress_and_applies_the_checkpoints_prefixes(tmp_path):
    for folder, prompts in {"plain": None, "asymmetric": {"query": "q ", "document": "d "}}.items():
        make_checkpoint(tmp_path / folder)
        add_sentence_settings(tmp_path / folder, {"pooling_mode": "mean"}, prompts)
    models = [f"--model=embedding={tmp_path}/asymmetric", f"--model=plain={tmp_path}/plain"]
    with Server(tmp_path / "data", "--model-cache", tmp_path / "cache", *models) as server:
        collection = server.client.create_collection("c", language="en")
        collection.upsert([{"id": "0", "text": "card"}])
        (expected,) = server.client.similarity([("q pin", "d card")], model="plain")
        hit = collection.match("pin", method="embedding").hits[0]
        assert hit.raw_score == pytest.approx(expected, abs=1e-3)
        assert server.client.rank("pin", ["card"])[0].score == pytest.approx(expected)
        assert "Exporting" in server.log.read_text()
