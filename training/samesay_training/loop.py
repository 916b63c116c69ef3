"""The one training loop: seeded, resumable, and held to a number of epochs or a time budget."""

import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Protocol

import numpy as np
import torch

from samesay_export.errors import ExportError
from samesay_training.workspace import Workspace

log = logging.getLogger(__name__)


_WARM_UP = 0.06  # of the run
_LAST_STEP = 0.9  # of the time budget; the rest is for exporting and measuring
_MOST_CHECKS = 10
_FEWEST_STEPS = 150
_REPORT_SECONDS = 20
_SAVE_SECONDS = 60


class TrainingTask[B](Protocol):
    """What a model learns from."""

    def batches(self, random: np.random.Generator) -> Sequence[B]:
        """One epoch's."""

    def loss(self, batch: B) -> torch.Tensor: ...

    def validate(self) -> float:
        """A held-out figure from 0 to 1, where higher is better."""


@dataclass(frozen=True)
class Schedule:
    epochs: int  # more are run if so few would make too few steps
    learning_rate: float
    seed: int
    noise: float = 0  # in the held-out figure: an earlier epoch must be better by more than this
    closing_steps: float = 0  # how many steps' time the last measurements take


def pick_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise ExportError("--device is cuda, but this torch can't use a GPU")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def reduced_precision(device: torch.device) -> torch.autocast:
    """bfloat16 products, where the hardware has them. Emulated, they are slower than fp32."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=is_native)


def by_length(
    lengths: Sequence[int], size: int, random: np.random.Generator | None = None
) -> list[list[int]]:
    """Batches of item numbers with little padding. With `random`, in a new order each time."""
    keys = np.array(lengths, np.float64)
    if random:
        keys *= random.uniform(0.9, 1.1, len(keys))
    order = np.argsort(keys, kind="stable").tolist()
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    return [batches[n] for n in random.permutation(len(batches))] if random else batches


def fit[B](
    model: torch.nn.Module, task: TrainingTask[B], schedule: Schedule, work: Workspace
) -> None:
    """Leaves the model as it was at the end of the epoch with the best held-out figure."""
    _Run(model, task, schedule, work).finish()


class _Run[B]:
    def __init__(
        self, model: torch.nn.Module, task: TrainingTask[B], schedule: Schedule, work: Workspace
    ) -> None:
        self._model, self._task, self._schedule, self._work = model, task, schedule, work
        self._weights = {name: p for name, p in model.named_parameters() if p.requires_grad}
        self._device = next(model.parameters()).device
        self._optimiser = torch.optim.AdamW(self._weights.values(), weight_decay=0.01, fused=True)
        self._state: dict[str, Any] = dict.fromkeys(
            ("epoch", "step", "steps", "checked", "best"), 0
        )
        self._state["spent"] = min(work.spent, _LAST_STEP / 2)  # before the first step
        if saved := work.load("state"):
            model.load_state_dict(saved.pop("weights"), strict=False)
            self._optimiser.load_state_dict(saved.pop("optimiser"))
            self._state = saved
        self._losses: list[float] = []
        self._reported = self._saved = time.monotonic()

    def finish(self) -> None:
        state = self._state
        while state["checked"] < 1:
            progress = self._epoch()
            if progress >= min(state["checked"] + 1 / _MOST_CHECKS - 1e-9, 1):
                self._check(progress)
                self._save()
        self._model.load_state_dict(state["best_weights"], strict=False)
        self._model.eval()

    def _epoch(self) -> float:
        """Runs what is left of an epoch, and returns how far the whole run has come."""
        state, seed = self._state, self._schedule.seed
        batches = self._task.batches(np.random.default_rng([seed, state["epoch"]]))
        epochs = max(self._schedule.epochs, math.ceil(_FEWEST_STEPS / len(batches)))
        self._model.train()
        progress: float = (state["epoch"] + 1) / epochs
        for batch in batches[state["step"] :]:
            # Dropout then falls the same way whether or not the run was resumed.
            torch.manual_seed(hash((seed, state["epoch"], state["step"])))
            state["step"] += 1
            state["steps"] += 1
            used = self._work.spent - state["spent"]
            ending = min(used / state["steps"] * self._schedule.closing_steps, _LAST_STEP / 3)
            timed = used / (_LAST_STEP - ending - state["spent"])
            progress = max((state["epoch"] + state["step"] / len(batches)) / epochs, timed)
            self._step(batch, min(progress, 1))
            if progress >= 1:
                break
            if time.monotonic() - self._saved > _SAVE_SECONDS and state["step"] < len(batches):
                self._save()
        state["epoch"], state["step"] = state["epoch"] + 1, 0
        return progress

    def _step(self, batch: B, progress: float) -> None:
        share = min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
        self._optimiser.param_groups[0]["lr"] = share * self._schedule.learning_rate
        with reduced_precision(self._device):
            loss = self._task.loss(batch)
        if not loss.isfinite():
            raise ExportError("training diverged; try another --seed")
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self._weights.values(), 1.0)
        self._optimiser.step()
        self._optimiser.zero_grad()
        self._losses.append(loss.item())
        if time.monotonic() - self._reported > _REPORT_SECONDS:
            self._report(progress, f"loss {fmean(self._losses):.3f}")
            self._losses, self._reported = [], time.monotonic()

    def _check(self, progress: float) -> None:
        state = self._state
        self._model.eval()
        with torch.no_grad(), reduced_precision(self._device):
            figure = self._task.validate()
        if figure >= state["best"] - self._schedule.noise:
            state["best"] = max(figure, state["best"])
            state["best_weights"] = {name: p.detach().clone() for name, p in self._weights.items()}
        state["checked"] = progress
        self._report(min(progress, 1), f"epoch {state['epoch']}, held out {100 * figure:.1f}")

    def _save(self) -> None:
        weights = {name: p.detach() for name, p in self._weights.items()}
        optimiser = self._optimiser.state_dict()
        self._work.save("state", {**self._state, "weights": weights, "optimiser": optimiser})
        self._saved = time.monotonic()

    def _report(self, progress: float, news: str) -> None:
        minutes, seconds = divmod(round(self._work.seconds), 60)
        log.info("%3d%%  %d:%02d  %s", 100 * progress, minutes, seconds, news)
