import json
import shutil
import subprocess

import numpy as np
import pytest
import torch

import samesay
from samesay_files.labelled import read_pairs
from samesay_models.bundle import GRAPH, TABLES, Bundle
from samesay_models.errors import BundleError
from samesay_models.relstm import run_relstm
from samesay_models.runtime import open_session
from samesay_models.words import WordReader
from samesay_training.relstm import recipe
from samesay_training.relstm.network import TwoGateLayer
from samesay_training.relstm.task import logits_of
from samesay_training.runs import RunSettings
from samesay_training.workspace import Workspace
from support.servers import COMMAND, Server, run_command
from support.topics import write_pairs

ODD_PAIRS = [
    ("how to fix bax", "i lost my bax " * 40),
    ("?", "unheard words 没见过的字"),
    ("baz", "baz"),
    ("need a new dex now please", "dex"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("relstm")
    write_pairs(folder / "train.tsv", 600)
    write_pairs(folder / "dev.tsv", 200, seed=1)
    return folder


def training(folder, out):
    files = "--pairs", folder / "train.tsv", "--dev", folder / "dev.tsv"
    return "train", "relstm", *files, "--out", out, "--epochs", 4, "--json"


@pytest.fixture(scope="module")
def report(folder):
    return json.loads(run_command(*training(folder, folder / "model")).stdout)


def test_the_cell_follows_the_papers_equations():
    torch.manual_seed(0)
    layer, inputs = TwoGateLayer(5, 3).requires_grad_(False), torch.randn(2, 6, 1, 5)
    layer.gate_bias.normal_(), layer.b_c.normal_()
    for direction in (0, 1):
        own = {name: values[direction].numpy() for name, values in layer.named_parameters()}
        from_o, from_c = np.split(own["state_gates"], 2)
        w_r, w_u = np.split(np.vstack((from_o, own["input_gates"], from_c)).T, 2)
        b_r, b_u = np.split(own["gate_bias"][0], 2)
        o = c = np.zeros(3)
        for i, got in zip(
            inputs[direction, :, 0].numpy(), layer(inputs)[direction, :, 0], strict=True
        ):
            r = 1 / (1 + np.exp(-(w_r @ np.concatenate((o, i, c)) + b_r)))
            u = 1 / (1 + np.exp(-(w_u @ np.concatenate((o, i, c)) + b_u)))
            inner = own["m_c"].T @ i + np.concatenate((r * o, r * c))
            c = np.tanh(own["w_c"].T @ inner + own["b_c"][0])
            o = (1 - u) * o + u * c
            np.testing.assert_allclose(got, o, atol=1e-6)


@pytest.mark.parametrize("preset", recipe.PRESETS)
def test_the_graph_agrees_with_torch_whatever_the_padding(folder, tmp_path, preset):
    settings = RunSettings(tmp_path / "out", device="cpu")
    pairs, work = read_pairs(folder / "train.tsv"), Workspace(settings)
    reader, task = recipe.prepare(
        pairs, recipe.PRESETS[preset], recipe.Help(), None, settings, work
    )
    model = task.model.eval().requires_grad_(False)
    for parameter in model.parameters():  # some start at zero, which would hide mistakes
        parameter += 0.03 * torch.randn_like(parameter)
    recipe.export(model, reader, settings.out)
    items, truncated = WordReader.load(settings.out).read(ODD_PAIRS)
    session = open_session(settings.out / GRAPH)
    together = run_relstm(session, items)
    assert truncated == [True, False, False, False]
    assert np.ptp(together) > 0.01
    np.testing.assert_allclose(together, logits_of(model, items)[:, 0], atol=1e-4)
    np.testing.assert_allclose(together, [run_relstm(session, [i])[0] for i in items], atol=1e-5)


def test_a_model_learns_and_is_served_as_a_method_and_as_a_pair_model(folder, report, tmp_path):
    assert report["figures"]["dev"]["accuracy"] > 0.95
    with Server(tmp_path / "data", "--workers", 1, f"--model=relstm={folder / 'model'}") as server:
        done = run_command(
            *("evaluate", "--pairs", folder / "dev.tsv", "--method", "relstm", "--json"),
            *("--server", server.address),
        )
        served = json.loads(done.stdout)["methods"]["relstm"]
        assert served["accuracy"] == report["figures"]["dev"]["accuracy"]
        faq = server.client.create_collection("c", language="en", pair_model="relstm")
        faq.upsert([{"id": "0", "text": "how to fix bax"}, {"id": "1", "text": "i lost my dez"}])
        assert faq.match("how to fix dez", method="sotm").hits[0].id == "1"


@pytest.mark.slow
def test_a_killed_run_resumes_and_ends_with_the_same_model(folder, report, tmp_path):
    arguments = training(folder, tmp_path / "model")
    with subprocess.Popen([*COMMAND, *map(str, arguments)], stderr=subprocess.PIPE) as first:
        next(line for line in first.stderr if b"epoch 2" in line)
        first.kill()
    log = run_command(*arguments).stderr
    assert "Resuming" in log and "epoch 1" not in log
    resumed, whole = (Bundle.open(own / "model").manifest for own in (tmp_path, folder))
    assert resumed.fingerprint == whole.fingerprint
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


@pytest.mark.slow
def test_a_server_gives_starting_vectors_and_a_teacher(folder, server, tmp_path):
    options = "--vectors", "embedding-en", "--teacher", "embedding-en", "--server", server.address
    done = run_command(*training(folder, tmp_path / "model"), *options)
    assert "Asking the teacher" in done.stderr
    assert json.loads(done.stdout)["figures"]["dev"]["accuracy"] > 0.95
    assert "librari" in WordReader.load(tmp_path / "model").vocabulary.words


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("x\ty\t1\nc\td\tmaybe\n", "line 2: the label is 'maybe'; it must be 0 or 1"),
        ("x\ty\t1\nc\td\t2\n", "line 2: the label is '2'"),
        ("x\ty\t1\n\td\t0\n", "line 2: text_a is blank"),
        ("x\ty\t1\nc\td\t0\n", "has 2 pairs; training needs 50"),
        ("x\ty\t1\n" * 60, "has 0 pairs with the label 0"),
    ],
)
def test_a_bad_pair_file_is_refused_before_training(tmp_path, rows, message):
    (tmp_path / "pairs.tsv").write_text(rows)
    done = run_command(
        "train", "relstm", "--pairs", "pairs.tsv", "--out", "m", cwd=tmp_path, status=2
    )
    assert message in done.stderr
    assert len(list(tmp_path.iterdir())) == 1


def test_damaged_tables_are_named(folder, report, tmp_path):
    (shutil.copytree(folder / "model", tmp_path / "m") / TABLES).write_bytes(b"PK\3\4")
    with pytest.raises(BundleError, match="damaged"):
        WordReader.load(tmp_path / "m")


def test_relstm_with_no_model_says_how_to_train_one(client):
    with pytest.raises(samesay.FailedPreconditionError, match="samesay train relstm"):
        client.similarity([("a", "b")], method="relstm")


def test_graded_pairs_get_a_correlation(server, tmp_path):
    (file := tmp_path / "pairs.csv").write_text(
        "sentence1,sentence2,score\nreset my pin,reset my pin,5\n"
        "reset my pin,change my password,2.5\nreset my pin,apple pie,0\n"
    )
    done = run_command("evaluate", "--pairs", file, "--server", server.address)
    assert "Spearman" in done.stdout and "100.0" in done.stdout
