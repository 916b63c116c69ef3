"""From a collection to the bundle of a fine-tuned model."""

import logging
import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from samesay import Client, CollectionInfo, LabelledPair, LabelledQuery
from samesay_export.checkpoint import read_checkpoint
from samesay_export.export import write_bundle
from samesay_export.writing import staged
from samesay_methods.glossary import clean
from samesay_methods.normalise import digest_of
from samesay_models.bundle import LEARNED, Kind, Precision
from samesay_training.finetuning.material import Material, check_enough, gather
from samesay_training.finetuning.tasks import EncoderTask, Model, PairModelTask
from samesay_training.finetuning.transformer import Transformer
from samesay_training.loop import Schedule, fit, pick_device, reduced_precision
from samesay_training.runs import Report, RunSettings
from samesay_training.workspace import Workspace

log = logging.getLogger(__name__)

_PAPERS_RATE, _PAPERS_WIDTH = 2e-5, 768  # a narrower model takes a higher rate
_NOISE_OF_ONE = 0.25  # the spread of one example's reciprocal rank
_PLENTY = 2_000  # with fewer real examples, an encoder forgets more than it learns
_EPOCHS: dict[Kind, int] = {"pair": 4, "encoder": 6}


@dataclass(frozen=True)
class FineTuning:
    kind: Kind
    base: str
    collection: str
    queries: Sequence[LabelledQuery] = ()
    pairs: Sequence[LabelledPair] = ()
    precision: Precision = "int8"


def fine_tune(job: FineTuning, client: Client, settings: RunSettings) -> Report:
    device, faq = pick_device(settings.device), client.collection(job.collection)
    info, entries = faq.info(), faq.entries()
    check_enough(job.collection, entries, job.queries)
    work = Workspace(settings, job, entries, info.terms, info.synonyms)
    torch.manual_seed(settings.seed)
    model = Transformer(job.base, job.kind, work.folder).to(device)
    method = "bm25" if job.kind == "pair" else "auto"
    material = gather(client, info, entries, job.queries, method, settings.seed, work)
    general = [LabelledPair(clean(a), clean(b), label) for a, b, label in job.pairs]
    task: Any = (PairModelTask if job.kind == "pair" else EncoderTask)(model, material, general)
    before = work.kept("before", lambda: task.figures(_model_in_use(client, info, job.kind)))

    counts = len(material.real), len(material.stored), len(material.held_out)
    log.info("Training on %d real texts and %d reworded ones, with %d held out", *counts)
    rate = _PAPERS_RATE * _PAPERS_WIDTH / model.width
    noise = _NOISE_OF_ONE / math.sqrt(len(material.held_out))
    closing = len(material.held_out) / 4  # twice, ten candidates each, with no backward pass
    epochs = settings.epochs or _EPOCHS[job.kind]
    is_scarce = job.kind == "encoder" and len(material.real) < _PLENTY
    with model.averaged_with_start() if is_scarce else nullcontext():
        fit(
            model,
            task,
            Schedule(epochs, rate * (1 + is_scarce), settings.seed, noise, closing),
            work,
        )
    with torch.no_grad(), reduced_precision(device):
        after = task.figures(task.run)
    _export(model.cpu(), material, job, settings.out)

    notes = []
    if not material.is_held_out_real:
        notes.append(
            "These figures are on reworded entries, which are far easier than real queries. "
            "Check the model on labelled queries with `samesay evaluate` before you rely on it."
        )
    if is_worse := (after["mrr"] or 0) < (before["mrr"] or 0):
        notes.append("The new model is worse than the one in use; keep that one.")
    report = Report({"before": before, "after": after}, work.seconds, " ".join(notes), is_worse)
    work.remove()
    return report


def _model_in_use(client: Client, info: CollectionInfo, kind: Kind) -> Model:
    if kind == "encoder":
        return lambda inputs: client.embed([text for (text,) in inputs], info.encoder)
    return lambda inputs: client.similarity(
        [(a, b) for a, b in inputs], "bert", model=info.pair_model
    )


def _export(model: Transformer, material: Material, job: FineTuning, out: Path) -> None:
    log.info("Exporting")
    with staged(out) as folder:
        model.save(checkpoint := folder.with_name("checkpoint"))
        write_bundle(read_checkpoint(checkpoint), f"{job.base}, fine-tuned", job.precision, folder)
        digests = [digest_of(example.source) for example in material.real]
        np.save(folder / LEARNED, np.array(digests, np.uint32))
