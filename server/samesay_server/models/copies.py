"""The server's own copies of the bundles that it serves, a folder for each model's name.

A worker opens a model's files whenever it starts. By then the bundle may have been overwritten,
replaced or deleted, so workers are only ever given a copy.
"""

import hashlib
import shutil
import tempfile
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from samesay_models.bundle import MANIFEST, Bundle, Manifest, checksum
from samesay_models.errors import BundleError


def own_copy(bundle: Bundle, home: Path, cache: Path) -> Bundle:
    """A verified copy in `home`. It is named by its content, so a restart writes nothing."""
    known = bundle.manifest.checksums
    checksums = {file.name: known.get(file.name) or checksum(file) for file in bundle.files()}
    manifest = bundle.manifest.model_copy(update={"checksums": checksums})
    weights = _digest(manifest.fingerprint)
    folder = home / f"{weights}-{manifest.precision}-{_digest(manifest.model_dump_json())}"
    if _is_linked(bundle, manifest, folder):
        return Bundle(folder, manifest)
    with suppress(BundleError):
        return Bundle.open(folder)
    # Another precision of the same weights stays, since loading tries one after the other.
    kept = {*home.glob(f"{weights}-*")} - {*home.glob(f"*-{manifest.precision}-*")}
    for old in {*home.glob("*")} - kept:
        shutil.rmtree(old)
    try:
        _write(bundle, manifest, folder, may_link=bundle.folder.is_relative_to(cache / "bundles"))
        return Bundle.open(folder)
    except OSError as error:
        raise BundleError(f"{bundle.folder} can't be copied to {home}: {error}") from error
    except BundleError as error:
        raise BundleError(f"{bundle.folder} changed as it was being loaded; try again") from error


def remove_unused_copies(root: Path, names: Container[str]) -> None:
    """A collection's own revision of a model is in NAME@FINGERPRINT, and goes with NAME."""
    for home in root.glob("*"):
        if home.name not in names and home.name.rpartition("@")[0] not in names:
            shutil.rmtree(home, ignore_errors=True)


def _is_linked(bundle: Bundle, manifest: Manifest, folder: Path) -> bool:
    """Whether the folder has the very files that were checked as the bundle was opened."""
    try:
        is_same = Manifest.model_validate_json((folder / MANIFEST).read_bytes()) == manifest
        return is_same and all(file.samefile(folder / file.name) for file in bundle.files())
    except OSError, ValueError:
        return False


def _write(bundle: Bundle, manifest: Manifest, folder: Path, may_link: bool) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (staged := Path(scratch, "bundle")).mkdir()
        for file in bundle.files():
            if may_link:  # files in our cache are never written twice, so a link is as safe
                with suppress(OSError):  # the cache may be on another file system
                    (staged / file.name).hardlink_to(file.resolve())
                    continue
            file.copy_into(staged)
        (staged / MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
        staged.rename(folder)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
