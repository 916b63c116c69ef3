"""A checkpoint in torch, which reads and pools text just as its bundle will."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer
from torch.nn import functional

from samesay_export.checkpoint import read_checkpoint
from samesay_export.errors import ExportError
from samesay_export.source import fetch
from samesay_models.bundle import TOKENIZER, Kind
from samesay_models.tokens import TokenReader
from samesay_training.loop import by_length

_MOST_TOKENS = 96  # of a text or pair, in training
_TEXTS_PER_PASS = 32


class Transformer(torch.nn.Module):
    def __init__(self, source: str, kind: Kind, scratch: Path) -> None:
        super().__init__()
        self._folder = fetch(source)
        base = read_checkpoint(self._folder)
        if kind == "encoder" and base.kind != "encoder":
            raise ExportError(f"{source} is a pair model, and an encoder is needed as the base")
        self._head = base.head if kind == "encoder" else "classifier"
        self.prefixes = base.query_prefix, base.document_prefix
        self.width: int = base.config["hidden_size"]
        (scratch / TOKENIZER).write_text(base.tokenizer, encoding="utf-8")
        self._reader = TokenReader(scratch / TOKENIZER, min(base.max_tokens, _MOST_TOKENS), True)
        special = Tokenizer.from_str(base.tokenizer).get_added_tokens_decoder().values()
        self.mask = next((t.content for t in special if "mask" in t.content.lower()), "")

        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        # Dropout inside attention would rule out torch's fused kernel.
        options: dict[str, Any] = {"dtype": torch.float32, "attention_probs_dropout_prob": 0}
        loader: Any = transformers.AutoModel
        if kind == "pair":
            loader = transformers.AutoModelForSequenceClassification
            options |= {"num_labels": 1, "ignore_mismatched_sizes": True}
        self.network = loader.from_pretrained(self._folder, **options)
        # The tables are most of a multilingual model, and each step would update all their rows.
        self.network.base_model.embeddings.requires_grad_(False)

    def forward(self, inputs: Sequence[tuple[str, ...]]) -> torch.Tensor:
        """A logit for each pair, or a unit vector for each text."""
        items, _ = self._reader.read(inputs)
        passes = by_length([item.shape[1] for item in items], _TEXTS_PER_PASS)
        outputs = torch.cat([self._run([items[n] for n in numbers]) for numbers in passes])
        return outputs[np.argsort(np.concatenate(passes))]

    @contextmanager
    def averaged_with_start(self) -> Iterator[None]:
        """Leaves each weight halfway back to where it was."""
        starts = [(own, own.detach().clone()) for own in self.parameters() if own.requires_grad]
        yield
        for weight, start in starts:
            weight.detach().lerp_(start, 0.5)

    def save(self, folder: Path) -> None:
        """As a checkpoint, with the base's tokenizer and pooling."""
        weights = shutil.ignore_patterns("*.safetensors*", "*.bin", "*.onnx", ".*")
        shutil.copytree(self._folder, folder, ignore=weights, copy_function=shutil.copyfile)
        self.network.save_pretrained(folder)

    def _run(self, items: Sequence[np.ndarray[Any, Any]]) -> torch.Tensor:
        config, device = self.network.config, self.network.device
        rows = [torch.tensor(np.vstack((item, np.ones_like(item[0]))).T) for item in items]
        ids, types, mask = torch.nn.utils.rnn.pad_sequence(rows, True).long().to(device).unbind(2)
        output = self.network(
            input_ids=ids.masked_fill(mask == 0, config.pad_token_id or 0),
            token_type_ids=types.clamp(max=config.type_vocab_size - 1),
            attention_mask=mask,
        )
        if self._head == "classifier":
            return torch.as_tensor(output.logits[:, 0]).float()
        states = output.last_hidden_state.float()
        pooled = states[:, 0] if self._head == "cls" else (states * mask[..., None]).sum(1)
        return functional.normalize(pooled, dim=-1)
