"""Reads a BERT, RoBERTa or XLM-R checkpoint, and refuses what the graph would get wrong."""

import fnmatch
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import ml_dtypes  # noqa: F401  (teaches NumPy the bfloat16 that some checkpoints use)
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file
from tokenizers import BertWordPieceTokenizer, Tokenizer, normalizers

from samesay_export.errors import ExportError
from samesay_export.writing import file_digest, fingerprint
from samesay_models.bundle import Kind

Head = Literal["mean", "cls", "classifier"]

_SUPPORTED = {
    "model_type": ("bert", "roberta", "xlm-roberta"),
    "hidden_act": ("gelu", "gelu_new", "gelu_pytorch_tanh", "relu"),
    "position_embedding_type": ("absolute", None),
    "is_decoder": (False, None),
    "quantization_config": (None,),
    "auto_map": (None,),
}
_ENCODER_ENDINGS = ("Model", "ForMaskedLM", "ForPreTraining")
_POOLINGS: dict[str, Head] = {
    "mean": "mean",
    "mean_tokens": "mean",
    "cls": "cls",
    "cls_token": "cls",
}
# Saving a model again with transformers would drop its sentence-transformers settings.
_CONVERSION = (
    "import glob, torch, safetensors.torch as s; "
    "s.save_file({k: v.contiguous().clone() for f in glob.glob('pytorch_model*.bin') "
    "for k, v in torch.load(f, 'cpu').items()}, 'model.safetensors')"
)


@dataclass(frozen=True)
class Checkpoint:
    config: dict[str, Any]
    weights: dict[str, NDArray[np.float32]]
    tokenizer: str
    head: Head
    max_tokens: int
    query_prefix: str
    document_prefix: str
    fingerprint: str

    @property
    def kind(self) -> Kind:
        return "pair" if self.head == "classifier" else "encoder"

    def weight(self, name: str) -> NDArray[np.float32]:
        if name not in self.weights:
            raise ExportError(f"the checkpoint lacks the weight {name}")
        return self.weights[name]


def first_position(config: dict[str, Any]) -> int:
    """RoBERTa and XLM-R count positions from just past the padding id."""
    return 0 if config["model_type"] == "bert" else int(config.get("pad_token_id", 1)) + 1


def check_supported(folder: Path) -> bool:
    """Raises ExportError for all that shows without the weights."""
    _description(folder)
    _tokenizer_file(folder)
    return True


def check_labels(count: int) -> None:
    if count > 2:
        raise ExportError(f"a classifier with {count} labels is not supported; use 1 or 2")


def read_checkpoint(
    folder: Path, query_prefix: str | None = None, document_prefix: str | None = None
) -> Checkpoint:
    """A prefix that is given replaces the checkpoint's own."""
    config, head, max_tokens, (own_query, own_document) = _description(folder)
    if head == "classifier" and (query_prefix or document_prefix):
        raise ExportError("prefixes are for encoders, and this checkpoint is a pair model")
    prefixes = (
        own_query if query_prefix is None else query_prefix,
        own_document if document_prefix is None else document_prefix,
    )
    files = [folder / name for name in _weight_files(file.name for file in folder.iterdir())]
    tokenizer_file, tokenizer = _tokenizer(folder)
    digests = [file_digest(file) for file in (*files, tokenizer_file)]
    return Checkpoint(
        config,
        _weights(files),
        tokenizer,
        head,
        max_tokens,
        *prefixes,
        fingerprint=fingerprint(digests, [head, max_tokens, *prefixes]),
    )


def fingerprint_without_weights(folder: Path, sha256s: Mapping[str, str]) -> str:
    """The same fingerprint, from the hashes that the hub lists for the weights' files."""
    _, head, max_tokens, prefixes = _description(folder)
    digests = [bytes.fromhex(sha256s[name]) for name in _weight_files(sha256s)]
    digests.append(file_digest(_tokenizer_file(folder)))
    return fingerprint(digests, [head, max_tokens, *prefixes])


def _description(folder: Path) -> tuple[dict[str, Any], Head, int, tuple[str, str]]:
    config = _settings(folder / "config.json")
    if not config:
        raise ExportError(f"{folder} has no config.json, so it is not a checkpoint")
    for key, supported in _SUPPORTED.items():
        if config.get(key) not in supported:
            named = ", ".join(value for value in supported if isinstance(value, str))
            hint = f"; the supported values are {named}" if named else ""
            raise ExportError(f"{key} = {config.get(key)!r} is not supported{hint}")
    head = _head(folder, config)
    prefixes = _prefixes(folder) if head != "classifier" else ("", "")
    return config, head, _max_tokens(folder, config), prefixes


def _weight_files(names: Iterable[str]) -> list[str]:
    names = sorted(names)
    files = fnmatch.filter(names, "model.safetensors") or fnmatch.filter(
        names, "model-*.safetensors"
    )
    if not files:
        raise ExportError(
            "the checkpoint has no model.safetensors, and other weight formats such as "
            "pytorch_model.bin are not supported. To convert the weights and keep the pooling and "
            "other settings, run this in the checkpoint's folder (`hf download NAME --local-dir "
            f'DIR` makes one), with torch installed: python -c "{_CONVERSION}"'
        )
    return files


def _settings(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes()) if file.is_file() else {}
    except ValueError as error:
        raise ExportError(f"{file} is not valid JSON: {error}") from error


def _head(folder: Path, config: dict[str, Any]) -> Head:
    architecture = (config.get("architectures") or ["Model"])[0]
    if architecture.endswith("ForSequenceClassification"):
        check_labels(len(config.get("id2label") or ()))
        return "classifier"
    if not architecture.endswith(_ENCODER_ENDINGS):
        raise ExportError(
            f"the architecture {architecture} is not supported; "
            "use an encoder or a sequence classifier"
        )
    head: Head = "mean"  # what sentence-transformers gives a checkpoint that has no settings
    for module in _settings(folder / "modules.json"):
        step = module["type"].rpartition(".")[2]
        if step == "Pooling":
            head = _pooling(_settings(folder / module["path"] / "config.json"))
        elif step not in ("Transformer", "Normalize"):
            raise ExportError(f"the sentence-transformers module {step} is not supported")
    return head


def _pooling(settings: dict[str, Any]) -> Head:
    flags = [key for key, on in settings.items() if key.startswith("pooling_mode_") and on]
    mode = str(settings.get("pooling_mode") or "+".join(flags).replace("pooling_mode_", ""))
    if mode not in _POOLINGS:
        raise ExportError(f"the pooling mode {mode!r} is not supported; use mean or cls")
    if _POOLINGS[mode] == "mean" and not settings.get("include_prompt", True):
        raise ExportError("mean pooling with include_prompt = false is not supported")
    return _POOLINGS[mode]


def _prefixes(folder: Path) -> tuple[str, str]:
    settings = _settings(folder / "config_sentence_transformers.json")
    prompts = settings.get("prompts") or {}
    default = prompts.get(settings.get("default_prompt_name"), "")
    document = prompts.get("document") or prompts.get("passage") or prompts.get("corpus")
    return prompts.get("query") or default, document or default


def _max_tokens(folder: Path, config: dict[str, Any]) -> int:
    limits = (
        config["max_position_embeddings"] - first_position(config),
        _settings(folder / "sentence_bert_config.json").get("max_seq_length")
        or _settings(folder / "tokenizer_config.json").get("model_max_length"),
    )
    return int(min(limit for limit in limits if limit))


def _tokenizer_file(folder: Path) -> Path:
    file = folder / "tokenizer.json"
    if not file.is_file():
        file = folder / "vocab.txt"
    if not file.is_file():
        raise ExportError("the checkpoint has neither tokenizer.json nor vocab.txt")
    return file


def _tokenizer(folder: Path) -> tuple[Path, str]:
    """The file that defines the tokenizer, and the tokenizer as JSON, set not to pad or cut."""
    file = _tokenizer_file(folder)
    settings = _settings(folder / "tokenizer_config.json")
    try:
        if file.suffix == ".json":
            tokenizer = Tokenizer.from_file(str(file))
        else:
            tokenizer = BertWordPieceTokenizer(
                str(file),
                lowercase=settings.get("do_lower_case", True),
                strip_accents=settings.get("strip_accents"),
                handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
            )
    except Exception as error:  # the library raises nothing narrower
        raise ExportError(f"{file} is damaged: {error}") from error
    if _settings(folder / "sentence_bert_config.json").get("do_lower_case"):
        steps = [normalizers.Lowercase(), tokenizer.normalizer]
        tokenizer.normalizer = normalizers.Sequence([step for step in steps if step is not None])
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return file, tokenizer.to_str()


def _weights(files: list[Path]) -> dict[str, NDArray[np.float32]]:
    weights = {}
    for file in files:
        try:
            stored = load_file(file)
        except SafetensorError as error:
            raise ExportError(f"{file} is damaged: {error}") from error
        for name, values in stored.items():
            name = re.sub(r"^(bert|roberta)\.", "", name)
            name = name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")
            weights[name] = values.astype(np.float32, copy=False)
    return weights
