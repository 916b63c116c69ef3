"""From labelled pairs to a Re-LSTM bundle."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from samesay import Client, LabelledPair
from samesay_export.relstm_export import export_relstm
from samesay_methods.logistic import fit_logistic
from samesay_methods.metrics import Metrics, pair_figures
from samesay_models.tokens import Tokens
from samesay_models.words import Vocabulary, WordReader
from samesay_training.loop import Schedule, fit, pick_device
from samesay_training.pairs import split_pairs
from samesay_training.relstm.distilling import Teacher, near_pairs, teacher_chances
from samesay_training.relstm.network import ReLstm, Shape
from samesay_training.relstm.task import RelstmTask, logits_of
from samesay_training.relstm.vocabulary import learn_words
from samesay_training.runs import Report, RunSettings
from samesay_training.workspace import Workspace

log = logging.getLogger(__name__)

_MAX_WORDS = 90
_FEWEST_BATCHES = 50


@dataclass(frozen=True)
class Preset:
    shape: Shape
    width: int  # of a word's vector
    han_characters: bool
    batch_size: int
    epochs: int
    learning_rate: float


PRESETS = {
    "default": Preset(Shape(96, 128, refined=True), 128, True, 128, 8, 0.003),
    "paper": Preset(Shape(270, 200, refined=False), 100, False, 300, 15, 0.01),
}


@dataclass(frozen=True)
class Help:
    """What a server gives a run. An empty name asks for nothing."""

    vectors: str = ""  # the encoder that gives starting vectors
    teacher: str = ""  # the model to distil


def train_relstm(
    pairs: Sequence[LabelledPair],
    dev: Sequence[LabelledPair],
    preset: Preset,
    help_: Help,
    client: Client | None,
    settings: RunSettings,
) -> Report:
    """`dev` is only ever measured. Epochs are chosen on a split of `pairs`."""
    work = Workspace(settings, pairs, preset, help_)
    reader, task = prepare(pairs, preset, help_, client, settings, work)
    model = task.model
    schedule = Schedule(settings.epochs or preset.epochs, preset.learning_rate, settings.seed)
    fit(model, task, schedule, work)
    if help_.teacher:
        _blend_heads(task)
    figures = {"held out": _figures(model, task.held_out, task.held_out_labels)}
    if dev:
        items, _ = reader.read([pair[:2] for pair in dev])
        figures["dev"] = _figures(model, items, [pair.label for pair in dev])
    export(model.cpu(), reader, settings.out)
    report = Report(figures, work.seconds)
    work.remove()
    return report


def prepare(
    pairs: Sequence[LabelledPair],
    preset: Preset,
    help_: Help,
    client: Client | None,
    settings: RunSettings,
    work: Workspace,
) -> tuple[WordReader, RelstmTask]:
    device = pick_device(settings.device)
    learned, held_out = split_pairs(pairs, settings.seed)
    texts = list(dict.fromkeys(text for pair in learned for text in pair[:2]))
    blank = Vocabulary(words=[], han_characters=preset.han_characters, max_words=_MAX_WORDS)
    embed = (lambda words: client.embed(words, help_.vectors)) if client and help_.vectors else None
    reader, vectors = learn_words(texts, blank, preset.width, embed, settings.seed, work)

    inputs, labels = [pair[:2] for pair in learned], [pair.label for pair in learned]
    chances: list[float] = []
    if client and help_.teacher:
        inputs += near_pairs(texts, reader, vectors.numpy())
        chances = work.kept(
            "chances",
            lambda: teacher_chances(_teacher(client, help_.teacher), inputs, labels, work),
        )
    inputs = inputs[: max(len(labels), len(chances))]
    targets = np.full((len(inputs), 2), np.nan, np.float32)
    targets[: len(labels), 0], targets[: len(chances), 1] = labels, chances

    torch.manual_seed(settings.seed)
    log.info("Training on %s pairs, with %s held out", f"{len(inputs):,}", f"{len(held_out):,}")
    return reader, RelstmTask(
        ReLstm(preset.shape, vectors).to(device),
        reader.read(inputs)[0],
        targets,
        reader.read([pair[:2] for pair in held_out])[0],
        [pair.label for pair in held_out],
        min(preset.batch_size, max(len(labels) // _FEWEST_BATCHES, 16)),
    )


def export(model: ReLstm, reader: WordReader, out: Path) -> None:
    weights = {name: values.numpy() for name, values in model.state_dict().items()}
    weights["vectors"] = model.embed(torch.arange(len(model.vectors))).detach().numpy()
    weights |= {name: weights[name][:1] for name in ("output.weight", "output.bias")}
    export_relstm(weights, model.shape.refined, reader, lambda i: logits_of(model, i)[:, 0], out)


def _teacher(client: Client, name: str) -> Teacher:
    """A pair model gives its probabilities, and an encoder its cosines."""
    method = "embedding" if client.get_model(name).kind == "encoder" else "bert"
    return lambda pairs: client.similarity(pairs, method, model=name)


def _blend_heads(task: RelstmTask) -> None:
    """The teacher's head gets as much say as the held-out pairs show that it deserves."""
    logits = logits_of(task.model, task.held_out).astype(np.float64)
    count, same = len(logits), np.array(task.held_out_labels) > 0
    features = np.column_stack((logits, np.ones(count)))
    fitted = fit_logistic(features, same, np.full(count, 1 / count), np.eye(3)[0], 2 / count)
    output = task.model.output.requires_grad_(False)
    shares = output.weight.new_tensor(fitted[:2])
    output.weight[0], output.bias[0] = shares @ output.weight, shares @ output.bias + fitted[2]


def _figures(model: ReLstm, items: Sequence[Tokens], labels: Sequence[float]) -> Metrics:
    return pair_figures(logits_of(model, items)[:, 0].tolist(), labels, threshold=0)
