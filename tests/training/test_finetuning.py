import json

import numpy as np
import pytest

import samesay
from samesay_methods.normalise import digest_of
from samesay_models.bundle import Bundle
from samesay_training.finetuning.rewording import Rewording, find_synonyms, masked
from samesay_training.finetuning.transformer import Transformer
from samesay_training.loop import Schedule, fit
from samesay_training.runs import RunSettings
from samesay_training.workspace import Workspace
from support.checkpoints import add_sentence_settings, make_checkpoint
from support.servers import run_command
from support.topics import OPENINGS, SUBJECTS, question, write_pairs

# Each pair of subjects is one entry, which only training can teach a model.
MEANINGS = {
    "card": "lamp",
    "loan": "boat",
    "pin": "tree",
    "fee": "moon",
    "app": "fish",
    "tax": "rug",
}
ENTRIES = [
    {"id": subject, "text": question(subject, 0), "variants": [question(subject, 1)]}
    for subject in MEANINGS
]
ENDINGS = [
    "",
    " fast",
    " too",
    " ok",
    " now",
    " today",
    " please",
    " again",
    " soon",
    " here",
    " first",
]
QUERIES = [
    {"text": f"{question(other, number)}{ending} to fix", "relevant": [subject]}
    for subject, other in MEANINGS.items()
    for number in range(len(OPENINGS))
    for ending in ENDINGS
]


@pytest.mark.parametrize(
    ("kind", "setting", "method"),
    [
        pytest.param("bert", "pair_model", "sotm", marks=pytest.mark.slow),
        ("encoder", "encoder", "embedding"),
    ],
)
def test_a_fine_tuned_model_learns_and_a_collection_switches_to_it(
    server, make_collection, tmp_path, kind, setting, method
):
    faq = make_collection(*ENTRIES, language="en")
    base, epochs = "cross-encoder/ms-marco-MiniLM-L6-v2", 2  # a random one needs far longer
    if kind == "encoder":
        base, epochs = tmp_path / "base", 30
        make_checkpoint(base, noise=0.02, hidden_dropout_prob=0)
    (tmp_path / "queries.jsonl").write_text("\n".join(map(json.dumps, QUERIES)))
    out = server.data / "models" / f"own-{kind}"
    done = run_command(
        *("train", kind, "--collection", faq.name, "--base", base, "--out", out),
        *("--queries", tmp_path / "queries.jsonl", "--server", server.address, "--json"),
        *("--pairs", write_pairs(tmp_path / "pairs.tsv", 20), "--epochs", epochs),
    )
    report = json.loads(done.stdout)
    least = 0.8 if kind == "bert" else 0.4  # the encoder ends halfway back to its random base
    assert report["figures"]["after"]["p_at_1"] > max(least, report["figures"]["before"]["p_at_1"])
    assert not report["is_worse"]

    learned = Bundle.open(out).learned()
    unseen = [query for query in QUERIES if digest_of(query["text"]) not in learned]
    assert 30 < len(unseen) < 60
    faq.update(**{setting: out.name})
    results = faq.match_many((query["text"] for query in unseen), method=method)
    assert (
        np.mean([[r.hits[0].id] == q["relevant"] for r, q in zip(results, unseen, strict=True)])
        > least
    )
    assert faq.tune(QUERIES).examples == (len(unseen) if kind == "encoder" else len(QUERIES) + 12)


@pytest.mark.slow
def test_with_no_labels_a_model_that_is_worse_is_called_so(server, make_collection, tmp_path):
    faq = make_collection(*(question(s, n) for s in SUBJECTS for n in range(3)), language="en")
    make_checkpoint(tmp_path / "base")
    done = run_command(
        *("train", "encoder", "--collection", faq.name, "--base", tmp_path / "base"),
        *("--out", tmp_path / "out", "--server", server.address, "--minutes", 0.1),
    )
    assert "on reworded entries" in done.stdout
    assert "The new model is worse" in done.stdout and "samesay configure" not in done.stdout


def test_a_small_collection_is_refused_with_what_to_do(server, make_collection, tmp_path):
    arguments = "--collection", make_collection("a", "b").name, "--server", server.address
    done = run_command("train", "bert", *arguments, "--out", tmp_path / "out", status=2)
    assert "too small to learn from" in done.stderr and "samesay tune" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("family", "labels"), [("bert", 1), ("xlm-roberta", 1), ("roberta", 0)])
def test_training_runs_a_model_as_its_bundle_does(server, client, tmp_path, name, family, labels):
    make_checkpoint(tmp_path / "base", family, labels)
    if not labels:
        add_sentence_settings(tmp_path / "base", {"pooling_mode": "cls"})
    model = Transformer(str(tmp_path / "base"), "pair" if labels else "encoder", tmp_path).eval()
    model.save(tmp_path / "saved")
    out = server.data / "models" / name
    run_command("export", tmp_path / "saved", "--out", out, "--precision", "fp32")
    pairs = [("a long first text", "b"), ("c", "d")]
    if labels:
        ours, served = model(pairs).sigmoid(), client.similarity(pairs, "bert", model=name)
    else:
        ours, served = model([p[:1] for p in pairs]), client.embed([p[0] for p in pairs], name)
    np.testing.assert_allclose(ours.detach(), served, atol=1e-4)


def test_synonyms_come_from_ssf_and_the_collection_and_are_never_opposites(client):
    synonyms = find_synonyms(["为什么不能打开黄瓜", "cheap car"], [["car", "Motor"]], client)
    assert "为何" in synonyms["为什么"]
    assert synonyms["car"] == ["car", "motor"]
    assert "不能" not in synonyms and "南瓜" not in synonyms.get("黄瓜", [])


def test_rewording_changes_only_synonyms_and_idle_words():
    random, reword = np.random.default_rng(0), Rewording({"car": ["auto"]}, frozenset(["my"]))
    wordings = {reword("sell my car?", random) for _ in range(100)}
    assert wordings == {"sell my car?", "sell car?", "sell my auto?", "sell auto?"}
    assert masked("sell my car", "buy a car", "[MASK]", random) == "sell my [MASK]"


def test_the_loop_keeps_the_best_epoch_and_ends_with_its_budget(tmp_path):
    import torch

    model, seen = torch.nn.Linear(1, 1, bias=False), []

    class Drifting:
        def batches(self, random):
            return range(50)

        def loss(self, batch):
            return model.weight.sum()

        def validate(self):
            seen.append(model.weight.item())
            return len(seen) == 2

    fit(model, Drifting(), Schedule(3, 0.1, 0), Workspace(RunSettings(tmp_path / "a")))
    assert len(seen) == 3 and model.weight.item() == seen[1] != seen[2]
    fit(
        model,
        Drifting(),
        Schedule(10**9, 0.1, 0),
        Workspace(RunSettings(tmp_path / "b", minutes=0.01)),
    )
    assert len(seen) > 3


def test_embed_gives_the_vectors_behind_a_similarity(client):
    a, b = client.embed(["Reset my PIN", "忘记密码"])
    assert np.dot(a, b) == pytest.approx(
        client.similarity([("Reset my PIN", "忘记密码")])[0], abs=1e-6
    )
    with pytest.raises(samesay.InvalidArgumentError, match="is a pair model"):
        client.embed(["a"], "tiny-pair")
