import json

import numpy as np
import pytest
import torch
import transformers
from safetensors.numpy import load_file, save_file

from samesay_export.errors import ExportError
from samesay_export.export import export
from samesay_export.source import fetch
from samesay_methods.logistic import sigmoid
from samesay_models.bert import run_bert
from samesay_models.bundle import GRAPH, TOKENIZER, Bundle
from samesay_models.errors import BundleError
from samesay_models.runtime import open_session
from samesay_models.tokens import TokenReader
from support.checkpoints import (
    CONFIGS,
    POSITIONS,
    add_sentence_settings,
    make_checkpoint,
    reference_inputs,
)

TEXTS = [("a",), ("how do i pay?",), ("怎么 修改 密码",), ("where is my card 12, 你好",)]
PAIRS = [(a, b) for (a,), (b,) in zip(TEXTS, reversed(TEXTS), strict=True)]


def runner(bundle, unsigned=False):
    reader = TokenReader(bundle.folder / TOKENIZER, bundle.manifest.max_tokens)
    session = open_session(bundle.folder / GRAPH, unsigned=unsigned)
    return lambda inputs: run_bert(session, reader.read(inputs)[0])


@pytest.fixture
def source(tmp_path):
    return tmp_path / "checkpoint"


@pytest.fixture
def exported(source, tmp_path):
    return lambda precision="fp32": export(str(source), tmp_path / precision, precision)


@pytest.mark.parametrize("family", CONFIGS)
@pytest.mark.parametrize("pooling", ["mean_tokens", "cls_token"])
def test_an_fp32_encoder_agrees_with_transformers(source, exported, family, pooling):
    model, tokenizer = make_checkpoint(source, family)
    add_sentence_settings(source, {f"pooling_mode_{pooling}": True}, more_modules=["Normalize"])
    for texts, vector in zip(TEXTS, runner(exported())(TEXTS), strict=True):
        hidden = model(**reference_inputs(tokenizer, *texts)).last_hidden_state[0]
        expected = hidden[0] if pooling == "cls_token" else hidden.mean(0)
        np.testing.assert_allclose(vector, expected / expected.norm(), atol=1e-4)


@pytest.mark.parametrize("family", CONFIGS)
@pytest.mark.parametrize("labels", [1, 2])
def test_an_fp32_pair_model_agrees_with_transformers(source, exported, family, labels):
    model, tokenizer = make_checkpoint(source, family, labels)
    for pair, logit in zip(PAIRS, runner(exported())(PAIRS), strict=True):
        logits = model(**reference_inputs(tokenizer, *pair)).logits[0]
        expected = logits.sigmoid()[0] if labels == 1 else logits.softmax(0)[1]
        assert sigmoid(logit) == pytest.approx(float(expected), abs=1e-5)


@pytest.mark.parametrize("activation", ["gelu_new", "relu"])
def test_other_activations_agree_with_transformers(source, exported, activation):
    model, tokenizer = make_checkpoint(source, labels=1, hidden_act=activation)
    expected = model(**reference_inputs(tokenizer, *PAIRS[1])).logits.item()
    assert runner(exported())(PAIRS)[1] == pytest.approx(expected, abs=1e-4)


def test_a_head_whose_second_label_is_the_negative_one_is_turned_round(source, exported):
    model, tokenizer = make_checkpoint(source, labels=2, id2label={0: "same", 1: "not_same"})
    expected = model(**reference_inputs(tokenizer, *PAIRS[0])).logits[0].softmax(0)[0]
    assert sigmoid(runner(exported())(PAIRS)[0]) == pytest.approx(float(expected), abs=1e-5)


@pytest.mark.parametrize(
    "name",
    ["cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", "sentence-transformers/all-MiniLM-L6-v2"],
)
@pytest.mark.slow
def test_a_published_checkpoint_agrees_with_transformers(tmp_path, name):
    bundle, folder = export(name, tmp_path / "bundle", "fp32"), fetch(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    is_pair = bundle.manifest.kind == "pair"
    kind = transformers.AutoModelForSequenceClassification if is_pair else transformers.AutoModel
    model = kind.from_pretrained(folder).requires_grad_(False)
    inputs = [*PAIRS, ("long " * 600, "长 " * 700)] if is_pair else [*TEXTS, ("long " * 600,)]
    limit = bundle.manifest.max_tokens
    assert limit == (512 if is_pair else 256)
    for texts, output in zip(inputs, runner(bundle)(inputs), strict=True):
        result = model(**tokenizer(*texts, truncation=True, max_length=limit, return_tensors="pt"))
        expected = result.logits[0, 0] if is_pair else result.last_hidden_state[0].mean(0)
        np.testing.assert_allclose(
            output, expected if is_pair else expected / expected.norm(), atol=1e-4
        )


@pytest.mark.parametrize("precision", ["int8", "fp32"])
@pytest.mark.parametrize("labels", [0, 1])
def test_an_output_does_not_depend_on_its_batch(source, exported, precision, labels):
    make_checkpoint(source, labels=labels)
    run, inputs = runner(exported(precision), unsigned=True), PAIRS if labels else TEXTS
    alone = np.concatenate([run([item]) for item in inputs])
    np.testing.assert_allclose(run(inputs), alone, atol=1e-6)
    np.testing.assert_allclose(run(inputs[::-1] * 3)[:4], alone[::-1], atol=1e-6)


@pytest.mark.parametrize("precision", ["int8", "fp16"])
def test_a_narrow_bundle_records_its_small_error_and_keeps_its_fingerprint(
    source, exported, precision
):
    make_checkpoint(source)
    narrow, exact = exported(precision), exported()
    cosines = np.sum(runner(narrow, unsigned=True)(TEXTS) * runner(exact)(TEXTS), axis=1)
    assert cosines.min() > 0.995
    assert 0 < narrow.manifest.error < 0.005
    assert narrow.manifest.fingerprint == exact.manifest.fingerprint


def test_a_checkpoint_of_the_original_bert_layout_is_read(source, exported):
    """It has gamma and beta, prefixed weights, vocab.txt alone and a language model head."""
    model, tokenizer = make_checkpoint(source)
    weights = {
        "bert."
        + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): values
        for name, values in load_file(source / "model.safetensors").items()
    }
    save_file(weights, source / "model.safetensors")
    (source / "tokenizer.json").unlink()
    tokenizer.model.save(str(source))
    change_config(source, architectures=["BertForMaskedLM"])
    expected = model(**reference_inputs(tokenizer, "how do i")).last_hidden_state[0].mean(0)
    vector = runner(exported())([("How do I",)])[0]
    np.testing.assert_allclose(vector, expected / expected.norm(), atol=1e-4)


def test_bfloat16_shards_are_read(source, exported):
    model, tokenizer = make_checkpoint(source, labels=1)
    (source / "model.safetensors").unlink()
    model.to(torch.bfloat16).save_pretrained(source, max_shard_size="30KB")
    expected = model.float()(**reference_inputs(tokenizer, *PAIRS[0])).logits.item()
    assert runner(exported())(PAIRS)[0] == pytest.approx(expected, abs=1e-4)


def test_prefixes_come_from_the_checkpoint(source, exported):
    make_checkpoint(source)
    add_sentence_settings(source, {"pooling_mode": "mean"}, {"query": "q: ", "passage": "p: "})
    manifest = exported().manifest
    assert (manifest.query_prefix, manifest.document_prefix) == ("q: ", "p: ")


@pytest.mark.parametrize(("family", "limit"), [("bert", POSITIONS), ("xlm-roberta", POSITIONS - 2)])
def test_a_long_pair_is_cut_so_that_both_sides_keep_a_share(source, exported, family, limit):
    _, tokenizer = make_checkpoint(source, family, labels=1)
    bundle = exported()
    inputs = [("a " * 99, "b " * 99), ("a " * 99, "b b"), ("a a", "b " * 99), ("a", "b")]
    tokens, truncated = TokenReader(bundle.folder / TOKENIZER, limit).read(inputs)
    counts = [[int((item[0] == tokenizer.token_to_id(c)).sum()) for c in "ab"] for item in tokens]
    room = limit - (3 if family == "bert" else 4)
    assert bundle.manifest.max_tokens == limit
    assert truncated == [True, True, True, False]
    assert counts == [[room // 2, room - room // 2], [room - 2, 2], [2, room - 2], [1, 1]]
    assert np.isfinite(runner(bundle)(inputs)).all()


def test_a_special_token_in_a_text_is_only_text(tiny):
    (tokens,), _ = TokenReader(tiny["encoder"] / TOKENIZER, POSITIONS).read([("a [SEP] b",)])
    assert list(tokens[0]).count(2) == 1


def change_config(folder, **changes):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (lambda f: change_config(f, model_type="mpnet"), "mpnet"),
        (lambda f: change_config(f, hidden_act="swish"), "swish"),
        (lambda f: change_config(f, position_embedding_type="relative_key"), "relative_key"),
        (lambda f: change_config(f, architectures=["BertForTokenClassification"]), "ForToken"),
        (lambda f: change_config(f, num_hidden_layers=3), "encoder.layer.2"),
        (lambda f: add_sentence_settings(f, {"pooling_mode_max_tokens": True}), "max_tokens"),
        (lambda f: add_sentence_settings(f, {"pooling_mode": "cls"}, None, ["Dense"]), "Dense"),
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "pytorch_model.bin"),
        (lambda f: (f / "model.safetensors").write_bytes(b"cut"), "model.safetensors is damaged"),
        (lambda f: (f / "tokenizer.json").unlink(), "tokenizer.json"),
        (lambda f: make_checkpoint(f, labels=3), "3 labels"),
    ],
)
def test_an_unsupported_checkpoint_is_named_and_leaves_nothing(source, exported, spoil, named):
    make_checkpoint(source)
    spoil(source)
    with pytest.raises(ExportError, match=named):
        exported()
    assert list(source.parent.iterdir()) == [source]


def test_a_folder_in_use_is_never_overwritten(source):
    make_checkpoint(source)
    with pytest.raises(ExportError, match="already exists"):
        export(str(source), source)


def test_a_bundle_of_a_newer_format_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format_version": 99}')
    with pytest.raises(BundleError, match="upgrade samesay"):
        Bundle.open(tmp_path)
