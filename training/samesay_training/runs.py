"""What every training run is given, and what it reports."""

from dataclasses import dataclass
from pathlib import Path

from samesay_methods.metrics import Metrics


@dataclass(frozen=True)
class RunSettings:
    out: Path
    epochs: int | None = None  # None leaves it to the recipe
    minutes: float | None = None
    seed: int = 0
    device: str = "auto"


@dataclass(frozen=True)
class Report:
    figures: dict[str, Metrics]  # by what was measured
    seconds: float
    note: str = ""
    is_worse: bool = False  # than the model in use
