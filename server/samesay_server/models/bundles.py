"""The per-user cache of bundles, which the exporter fills on first use."""

import asyncio
import hashlib
import logging
import re
import shutil
import subprocess
import sys
from pathlib import Path

from cachetools import TTLCache

from samesay_models.bundle import FORMAT_VERSION, Bundle, Precision, is_bundle
from samesay_models.errors import BundleError

log = logging.getLogger(__name__)

# A search of a model's history takes many calls to the hub, so each query must not start one.
_recent_failures: TTLCache[Path, str] = TTLCache(maxsize=64, ttl=60)


async def cached_bundle(source: str, precision: Precision, cache: Path, fingerprint: str) -> Bundle:
    """A name that has been exported once needs no network again."""
    folder = cache / "bundles" / _folder_name(source, precision, fingerprint)
    if folder.exists():
        try:
            return await asyncio.to_thread(Bundle.open, folder)
        except BundleError as error:
            log.warning("Exporting %s again: %s", source, error)
            shutil.rmtree(folder)
    if fingerprint and (cause := _recent_failures.get(folder)):
        raise BundleError(cause)
    log.info("Preparing %s. This happens once; it is kept in %s", source, folder.parent)
    await _export(source, folder, precision, fingerprint)
    return await asyncio.to_thread(Bundle.open, folder)


def _folder_name(source: str, precision: Precision, fingerprint: str) -> str:
    identity: list[object] = [source, FORMAT_VERSION]
    if fingerprint:
        identity.append(fingerprint)
    if (checkpoint := Path(source)).is_dir():  # a folder may be trained again in place
        files = sorted([*checkpoint.resolve().glob("*.*"), *checkpoint.resolve().glob("*/*.json")])
        identity += [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    label = re.sub(r"[^\w.-]", "_", checkpoint.name)[:60]
    return f"{label}-{precision}-{hashlib.sha256(repr(identity).encode()).hexdigest()[:12]}"


async def _export(source: str, folder: Path, precision: Precision, fingerprint: str) -> None:
    """In another process: it needs a few times the checkpoint's size, and should give it back."""
    command = [sys.executable, "-P", "-m", "samesay_export", source, str(folder), precision]
    exporter = subprocess.Popen(
        [*command, fingerprint], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    )
    try:
        cause, _ = await asyncio.to_thread(exporter.communicate)
    finally:
        exporter.terminate()
    if not is_bundle(folder):  # if another server got there first, its bundle is as good
        cause = cause.strip() or f"the exporter ended with status {exporter.returncode}"
        _recent_failures[folder] = cause
        raise BundleError(cause)
