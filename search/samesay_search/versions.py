"""Digests of our code and its data, so that nothing derived by one version is used by another."""

import functools
import hashlib
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path


@functools.cache
def index_version() -> str:
    """Of all that a snapshot depends on, apart from the database."""
    folders = _folder("samesay_methods"), _folder("samesay_search") / "index"
    ordering = (_folder("samesay") / "ordering.py").read_text("utf-8")
    return _digest(folders, version("pypinyin") + ordering)


@functools.cache
def code_version() -> str:
    """Of all that a cached value depends on, apart from its key."""
    packages = "samesay_models", "samesay_export", "samesay_search", "samesay_workers"
    return _digest(tuple(map(_folder, packages)), index_version())


def _folder(package: str) -> Path:
    return Path(str(files(package)))


def _digest(folders: tuple[Path, ...], seed: str) -> str:
    digest = hashlib.sha256(seed.encode())
    for file in (file for folder in folders for file in sorted(folder.rglob("*"))):
        if file.suffix in (".py", ".json", ".txt"):
            digest.update(file.read_bytes())
    return digest.hexdigest()
