"""Finds a checkpoint's files, in a folder or on Hugging Face."""

import logging
import re
from contextlib import suppress
from pathlib import Path

from huggingface_hub import constants

from samesay_export.checkpoint import check_supported, fingerprint_without_weights
from samesay_export.errors import ExportError
from samesay_export.hub import download, versions

log = logging.getLogger(__name__)

# The default models' commits. They are kept apart from the names, which collections, manifests
# and cache folders record.
PINS = {
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
    "ibm-granite/granite-embedding-107m-multilingual": "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": "1427fd652930e4ba29e8149678df786c240d8825",
}
_HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*(/[\w.-]+)?)(@(?P<revision>[\w./-]+))?", re.ASCII)


def fetch(source: str, fingerprint: str = "") -> Path:
    """The folder of `source`: a path, or a Hugging Face name with an optional `@revision`.

    With `fingerprint`, it is the commit in that model's history that has the fingerprint.
    """
    if Path(source).expanduser().is_dir():
        return Path(source).expanduser()
    name = _HUB_NAME.fullmatch(source)
    if not name:
        raise ExportError(f"{source} is neither a folder nor the name of a Hugging Face model")
    repository, revision = name["repository"], name["revision"]
    log.info("Fetching %s from Hugging Face", source)
    try:
        if fingerprint:
            revision = _commit_with(fingerprint, repository, revision)
        return download(repository, revision or PINS.get(repository), check_supported)
    except ExportError:
        raise
    except Exception as error:  # the hub's errors, its HTTP client's and the disk's
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ExportError(
            f"{source} is not a folder, and could not be fetched from {constants.ENDPOINT}: "
            f"{cause}. Check the name and the network, or set HF_ENDPOINT to a mirror"
        ) from error


def _commit_with(fingerprint: str, repository: str, revision: str | None) -> str:
    for commit, weights in versions(repository, revision):
        with suppress(ExportError):  # an early commit need not be a whole checkpoint
            folder = download(repository, commit, lambda _: False) if weights else None
            if folder and fingerprint_without_weights(folder, weights) == fingerprint:
                return commit
    raise ExportError(f"no commit of {repository} has the fingerprint {fingerprint}")
