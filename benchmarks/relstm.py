"""The Re-LSTM paper's comparisons, and the speed of the exported graph against torch.

python benchmarks/relstm.py compare TRAIN_PAIRS DEV_PAIRS [--only NAME]...
python benchmarks/relstm.py speed DEV_PAIRS
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import torch

from samesay_cli.output import print_figures, print_table, show_export_progress
from samesay_files.labelled import read_pairs
from samesay_methods.metrics import pair_figures
from samesay_models.bundle import GRAPH
from samesay_models.relstm import padded, run_relstm
from samesay_models.runtime import open_session
from samesay_training.loop import Schedule, by_length, fit
from samesay_training.relstm import recipe
from samesay_training.relstm.task import logits_of
from samesay_training.runs import RunSettings
from samesay_training.workspace import Workspace

DEFAULT = recipe.PRESETS["default"]
PAPERS_FORM = replace(DEFAULT, shape=replace(DEFAULT.shape, refined=False))


class LstmLayer(torch.nn.Module):
    """The usual three-gate cell, in the place of a two-gate layer of the same size."""

    def __init__(self, layer):
        super().__init__()
        width, size = layer.m_c.shape[1], layer.w_c.shape[2]
        self.directions = torch.nn.ModuleList(torch.nn.LSTM(width, size) for _ in range(2))

    def forward(self, inputs):
        return torch.stack(
            [lstm(own)[0] for lstm, own in zip(self.directions, inputs, strict=True)]
        )


def lstm_cells(model):
    model.first, model.second = LstmLayer(model.first), LstmLayer(model.second)


def no_attention(model):
    model.attend = lambda states, *_: [torch.zeros_like(states)]


def weights_times(*factors):
    def change(model):
        model.register_forward_pre_hook(
            lambda _, args, inputs: (
                args,
                inputs | {"weights": inputs["weights"] * torch.tensor(factors)},
            ),
            with_kwargs=True,
        )

    return change


VARIANTS = {
    "default": (DEFAULT, []),
    "paper's form": (PAPERS_FORM, []),
    "no chi-square": (PAPERS_FORM, [weights_times(1.0, 0.0)]),
    "no attention": (PAPERS_FORM, [no_attention]),
    "LSTM cells": (PAPERS_FORM, [lstm_cells]),
    "Bi-LSTM": (PAPERS_FORM, [lstm_cells, no_attention, weights_times(0.0, 0.0)]),
}


def compare(train, dev, names, epochs, scratch):
    settings, rows = RunSettings(scratch / "out", device="cpu"), {}
    work = Workspace(settings)  # shared, so that every variant has the same word vectors
    for name in names:
        preset, changes = VARIANTS[name]
        reader, task = recipe.prepare(train, preset, recipe.Help(), None, settings, work)
        for change in changes:
            change(task.model)
        schedule = Schedule(epochs or preset.epochs, preset.learning_rate, settings.seed)
        fit(task.model, task, schedule, own := Workspace(settings, name))
        logits = logits_of(task.model, reader.read([pair[:2] for pair in dev])[0])[:, 0]
        rows[f"{name}, {own.seconds / 60:.1f} min"] = pair_figures(
            logits, [p.label for p in dev], 0
        )
        print_figures("", rows)


def speed(pairs, scratch):
    """One thread each, on the same batches. The weights are untrained, which costs the same."""
    settings = RunSettings(scratch / "out", device="cpu")
    reader, task = recipe.prepare(
        pairs, DEFAULT, recipe.Help(), None, settings, Workspace(settings)
    )
    model = task.model.eval()
    recipe.export(model, reader, settings.out)
    session = open_session(settings.out / GRAPH)
    items, _ = reader.read([pair[:2] for pair in pairs[:2_000]])
    torch.set_num_threads(1)

    def in_torch(batch):
        with torch.inference_mode():
            return model(**{name: torch.from_numpy(array) for name, array in padded(batch).items()})

    rows = []
    for size in (1, 10, 64):
        numbers = by_length([item.shape[1] for item in items], size)
        batches = [[items[number] for number in own] for own in numbers]
        seconds = {"torch": 0.0, "exported": 0.0}
        for batch in batches * 2:  # in turns, so that the machine's drift falls on both
            for name, run in (("torch", in_torch), ("exported", lambda b: run_relstm(session, b))):
                start = time.process_time()
                run(batch)
                seconds[name] += time.process_time() - start
        rates = (f"{2 * len(items) / own:,.0f}" for own in seconds.values())
        rows.append((str(size), *rates, f"{seconds['torch'] / seconds['exported']:.1f}"))
    print_table(("pairs a batch", "torch", "exported", "ratio"), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("compare", "speed"))
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--only", action="append", choices=VARIANTS)
    parser.add_argument("--epochs", type=int)
    arguments = parser.parse_args()
    files = [read_pairs(file) for file in arguments.files]
    show_export_progress()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.what == "speed":
            speed(*files, Path(scratch))
        else:
            compare(*files, arguments.only or VARIANTS, arguments.epochs, Path(scratch))


if __name__ == "__main__":
    main()
