import asyncio
import json
import shutil

import numpy as np
import pytest

from samesay_models.bundle import LEARNED, MANIFEST, PROBE_OUTPUTS, WEIGHTS, Bundle
from samesay_models.errors import BundleError
from samesay_server.models.copies import own_copy
from samesay_server.models.loading import load_model
from samesay_workers.starting import open_pool
from support.checkpoints import add_sentence_settings, make_checkpoint
from support.servers import Server, has_ended, wait_until, workers_of


@pytest.fixture
def load(tmp_path):
    async def run(source):
        async with open_pool("cpu", 1) as pool:
            return await load_model("m", str(source), pool, tmp_path / "cache", tmp_path / "served")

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


def restart_workers(server):
    for worker in workers_of(server.process.pid):
        worker.kill()
        wait_until(lambda worker=worker: has_ended(worker))


def serving(tmp_path, source, name="m"):
    options = "--workers=1", "--cache-mb=0", "--model-cache", tmp_path / "cache"
    return Server(tmp_path / "data", f"--model={name}={source}", *options)


def inodes(folder):
    return {file: file.stat().st_ino for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("change", ["replaced", "overwritten", "deleted"])
def test_a_new_worker_runs_the_weights_that_were_loaded(tmp_path, tiny, change):
    bundle = shutil.copytree(tiny["encoder"], tmp_path / "bundle")
    with serving(tmp_path, bundle) as server:
        before = server.client.embed(["my card"], "m")
        if change != "overwritten":
            shutil.rmtree(bundle)
        if change != "deleted":
            shutil.copytree(tiny["other"], bundle, dirs_exist_ok=True)
        np.testing.assert_array_equal(server.client.embed(["my card"], "m"), before)
        restart_workers(server)
        np.testing.assert_array_equal(server.client.embed(["my card"], "m"), before)


def test_the_model_cache_can_be_deleted_under_a_server(tmp_path):
    make_checkpoint(tmp_path / "source")
    with serving(tmp_path, tmp_path / "source") as server:
        before = server.client.embed(["my card"], "m")
        (weights,) = (tmp_path / "cache").rglob(WEIGHTS)
        assert weights.samefile(*(tmp_path / "data").rglob(WEIGHTS))  # so it takes no more space
        shutil.rmtree(tmp_path / "cache")
        restart_workers(server)
        np.testing.assert_array_equal(server.client.embed(["my card"], "m"), before)


def test_a_bundle_of_symlinks_is_served(tmp_path, tiny):
    """As in the hub's cache, where each file is a link to a blob that its hash names."""
    for folder in ("blobs", "snapshot"):
        (tmp_path / folder).mkdir()
    for number, file in enumerate(tiny["encoder"].iterdir()):
        file.copy(tmp_path / f"blobs/{number}")
        (tmp_path / "snapshot" / file.name).symlink_to(f"../blobs/{number}")
    models = f"--model=links={tmp_path / 'snapshot'}", f"--model=files={tiny['encoder']}"
    with Server(tmp_path / "data", "--workers=1", "--cache-mb=0", *models) as server:
        links, files = (server.client.embed(["my card"], name) for name in ("links", "files"))
    np.testing.assert_array_equal(links, files)


@pytest.mark.slow
def test_a_restart_copies_nothing_and_unused_copies_go(tmp_path, tiny):
    served = tmp_path / "data/served"
    serving(tmp_path, tiny["encoder"]).stop()
    first = inodes(served)
    serving(tmp_path, tiny["encoder"]).stop()
    assert inodes(served) == first != {}
    for name, bundle in (("m", tiny["other"]), ("n", tiny["pair"])):
        serving(tmp_path, bundle, name).stop()
        (weights,) = served.rglob(WEIGHTS)
        assert weights.read_bytes() == (bundle / WEIGHTS).read_bytes()


def test_a_damaged_copy_is_made_again_with_all_its_files(tmp_path, tiny):
    folder = shutil.copytree(tiny["encoder"], tmp_path / "bundle")
    np.save(folder / LEARNED, [7])
    arguments = Bundle.open(folder), tmp_path / "served", tmp_path / "cache"
    np.save(own_copy(*arguments).folder / LEARNED, [8])
    assert own_copy(*arguments).learned() == {7}


def test_a_bundle_that_changes_before_it_is_copied_is_refused(tmp_path, tiny):
    bundle = Bundle.open(shutil.copytree(tiny["encoder"], tmp_path / "bundle"))
    shutil.copytree(tiny["other"], bundle.folder, dirs_exist_ok=True)
    with pytest.raises(BundleError, match="changed as it was being loaded"):
        own_copy(bundle, tmp_path / "served", tmp_path / "cache")
