import json
import re
import shutil
import socket
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

import samesay
from samesay_export.checkpoint import read_checkpoint
from samesay_export.source import PINS, fetch
from samesay_models.bundle import Bundle
from samesay_server.models.roles import ROLES
from support.checkpoints import add_sentence_settings, make_checkpoint
from support.hub import Hub, SocksProxy, use_hub
from support.servers import Server, run_command

DEFAULT = ROLES["embedding"].source


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with Hub() as running:
        use_hub(monkeypatch, running.url, tmp_path / "hf")
        yield running


@pytest.fixture
def publish(hub, tmp_path):
    """Commits a small model, and gives its fingerprint."""

    def commit(seed, pooling="mean", commit=None):
        make_checkpoint(folder := tmp_path / f"commit-{len(hub.commits)}", seed=seed)
        add_sentence_settings(folder, {"pooling_mode": pooling})
        hub.commit(folder, commit)
        return read_checkpoint(folder).fingerprint

    return commit


def exported(source, out, **options):
    run_command("export", source, "--out", out, **options)
    return Bundle.open(out).manifest


def serving(tmp_path, *options):
    return Server(tmp_path / "data", "--workers=1", "--model-cache", tmp_path / "cache", *options)


@pytest.mark.parametrize(
    ("role", "fingerprint"),
    [
        ("embedding", "3da1a55013c23e88a87179814eb33638"),
        ("embedding-multilingual", "f0018d12a75a031db3ebf3410070a6fb"),
        ("embedding-en", "f550831749e1501758bab3f4fe749d66"),
        ("bert", "73fa42ee09e387ab95f6561a1f664745"),
    ],
)
def test_a_default_models_pin_has_the_fingerprint_that_collections_record(role, fingerprint):
    folder = fetch(ROLES[role].source)
    assert folder.name == PINS[ROLES[role].source]
    assert read_checkpoint(folder).fingerprint == fingerprint


def test_an_upstream_edit_does_not_change_a_default_model(publish, tmp_path):
    pinned, latest = publish(0, commit=PINS[DEFAULT]), publish(1)
    manifest = exported(DEFAULT, tmp_path / "pinned")
    assert (manifest.source, manifest.fingerprint) == (DEFAULT, pinned)
    assert exported(f"{DEFAULT}@main", tmp_path / "latest").fingerprint == latest


def test_a_default_that_an_earlier_release_cached_needs_no_hub(hub, tiny, tmp_path):
    cached = "cache/bundles/paraphrase-multilingual-MiniLM-L12-v2-int8-73b761eee3f3"
    shutil.copytree(tiny["encoder"], tmp_path / cached)
    with serving(tmp_path) as server:
        encoder = server.client.create_collection("c", encoder="embedding").info().encoder
    assert encoder == "paraphrase-multilingual-MiniLM-L12-v2"
    assert hub.requests == []


@pytest.mark.slow
def test_a_collections_own_revision_is_fetched_after_upstream_edits(hub, publish, tmp_path):
    own = publish(0)
    with serving(tmp_path, "--model=m=org/model") as server:
        collection = server.client.create_collection("c", encoder="m")
        collection.upsert([{"id": "0", "text": "my card"}])
        before = collection.match("a pin", method="embedding").hits[0].raw_score
    publish(0, "cls"), publish(1)
    passed_over, latest = list(hub.commits)[-1], publish(2)
    for folder in ("cache", "hf", "data/served"):
        shutil.rmtree(tmp_path / folder, ignore_errors=True)

    def check():
        with serving(tmp_path, "--model=m=org/model") as server:
            hits = server.client.collection("c").match("a pin", method="embedding").hits
            assert hits[0].raw_score == before
            assert server.client.get_model("m").fingerprint == latest != own

    check()
    assert not any(f"{passed_over}/model.safetensors" in path for _, path, _ in hub.requests)
    hub.requests.clear()
    check()
    assert hub.requests == []


@pytest.mark.slow
def test_a_revision_that_the_hub_lacks_is_named_and_not_sought_for_each_query(
    hub, publish, tiny, tmp_path
):
    with serving(tmp_path, f"--model=m={tiny['other']}") as server:
        server.client.create_collection("c", encoder="m").upsert([{"id": "0", "text": "card"}])
    publish(0)
    with serving(tmp_path, "--model=m=org/model") as server:
        for _ in range(2):
            with pytest.raises(samesay.FailedPreconditionError, match="no commit of org/model"):
                server.client.collection("c").match("pin")
    assert sum("/commits/" in path for _, path, _ in hub.requests) == 1


def test_weights_come_from_the_mirror_and_no_telemetry_is_sent(hub, publish, tmp_path):
    assert publish(0) == exported("org/model", tmp_path / "out").fingerprint
    assert any(m == "GET" and p.endswith("model.safetensors") for m, p, _ in hub.requests)
    for _, path, agent in hub.requests:
        assert "/org/model" in path and "xet" not in path
        assert not re.search("torch|agent", agent)


def test_an_unsupported_checkpoint_is_refused_before_its_weights_are_fetched(hub, tmp_path):
    make_checkpoint(folder := tmp_path / "source")
    config = json.loads((folder / "config.json").read_text()) | {"model_type": "mpnet"}
    (folder / "config.json").write_text(json.dumps(config))
    hub.commit(folder)
    done = run_command("export", "org/model", "--out", tmp_path / "out", status=2)
    assert "'mpnet' is not supported" in done.stderr
    assert not any(path.endswith(".safetensors") for _, path, _ in hub.requests)


def test_prefixes_that_are_given_are_used_and_make_another_model(publish, tmp_path):
    plain, options = publish(0), ("--query-prefix", "query: ", "--document-prefix", "passage: ")
    run_command("export", "org/model", "--out", tmp_path / "out", *options)
    manifest = Bundle.open(tmp_path / "out").manifest
    assert (manifest.query_prefix, manifest.document_prefix) == ("query: ", "passage: ")
    assert manifest.fingerprint != plain


@pytest.mark.slow
def test_training_sends_no_telemetry_though_transformers_loads_the_hub_first(
    hub, publish, tmp_path
):
    publish(0)
    program = (
        "import pathlib; from samesay_training.finetuning.transformer import Transformer; "
        "Transformer('org/model', 'encoder', pathlib.Path())"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert {re.sub(r"/[^;]*", "", agent) for *_, agent in hub.requests} == {
        "unknown; hf_hub; python"
    }


def test_a_time_limit_of_years_does_not_break_a_download(publish, tmp_path):
    env = dict.fromkeys(("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"), "1500000000")
    assert publish(0) == exported("org/model", tmp_path / "out", env=env).fingerprint


def test_a_socks_proxy_is_used(hub, publish, tmp_path):
    fingerprint = publish(0)
    with SocksProxy(hub) as proxy, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # so the hub can be reached only through the proxy
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "ALL_PROXY": proxy.url}
        assert exported("org/model", tmp_path / "out", env=env).fingerprint == fingerprint


@pytest.mark.slow
def test_a_hub_that_never_answers_gives_an_error_or_what_is_cached(hub, publish, tmp_path):
    fingerprint = publish(0)
    exported("org/cached", tmp_path / "first")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        env = {"HF_ENDPOINT": url, "HF_HUB_DOWNLOAD_TIMEOUT": "1"}
        assert exported("org/cached", tmp_path / "second", env=env).fingerprint == fingerprint
        done = run_command("export", DEFAULT, "--out", tmp_path / "out", env=env, status=2)
    assert f"could not be fetched from {url}: timed out" in done.stderr
    assert "Retrying" not in done.stderr


def test_the_advice_for_a_bin_checkpoint_keeps_its_settings(tmp_path):
    make_checkpoint(source := tmp_path / "source")
    add_sentence_settings(source, {"pooling_mode": "cls"}, {"query": "q: "})
    before = read_checkpoint(source)
    torch.save(load_file(source / "model.safetensors"), source / "pytorch_model.bin")
    (source / "model.safetensors").unlink()
    advice = run_command("export", source, "--out", tmp_path / "out", status=2).stderr
    program = re.search(r'python -c "(.*)"', advice)[1]
    subprocess.run([sys.executable, "-c", program], cwd=source, check=True)
    after = read_checkpoint(source)
    assert (after.head, after.query_prefix) == ("cls", "q: ")
    assert all((after.weight(name) == values).all() for name, values in before.weights.items())
