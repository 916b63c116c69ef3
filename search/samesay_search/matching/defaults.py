"""The shipped weights. benchmarks/fit_defaults.py fits them and writes defaults.json."""

import functools
from pathlib import Path

from pydantic import TypeAdapter

from samesay_methods.verifying.judge import Judge
from samesay_search.records import Weights

FILE = Path(__file__).with_suffix(".json")
FORMAT = TypeAdapter(dict[str, Weights])
JUDGE_FILE = FILE.with_name("judge.json")


@functools.cache
def judge() -> Judge:
    """benchmarks/fit_judge.py writes it."""
    return Judge.model_validate_json(JUDGE_FILE.read_bytes())


@functools.cache
def defaults() -> dict[str, Weights]:
    """By method."""
    return FORMAT.validate_json(FILE.read_bytes())
