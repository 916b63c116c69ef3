"""Finds where caches go: in the user's home, or with no writable home, in the data folder."""

import os
from pathlib import Path

import platformdirs

from samesay_methods.derived import CACHE_VARIABLE


def cache_folder(name: str, data: Path) -> Path:
    """One in the home that is filled already serves even if it is read-only, as in an image."""
    usual = _in_home(name)
    if usual and (_is_writable(usual) or any(usual.glob("*"))):
        return usual
    return _in_data(name, data)


def cache_variables(data: Path) -> dict[str, str]:
    """Defaults for the variables that tell libraries where to keep their caches."""
    if (usual := _in_home("")) and _is_writable(usual):
        return {}
    return {
        CACHE_VARIABLE: str(cache_folder("samesay", data)),
        "NUMBA_CACHE_DIR": str(_in_data("numba", data)),
        "HF_HOME": str(cache_folder("huggingface", data)),
    }


def _in_home(name: str) -> Path | None:
    try:
        return platformdirs.user_cache_path() / name
    except RuntimeError:  # the user has no home at all
        return None


def _in_data(name: str, data: Path) -> Path:
    return data.expanduser().resolve() / "cache" / name


def _is_writable(folder: Path) -> bool:
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)
