"""Finds a checkpoint's files, in a folder or on Hugging Face."""

import logging
import re
from pathlib import Path

from huggingface_hub import snapshot_download

from samesay_export.errors import ExportError

log = logging.getLogger(__name__)

_HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*(/[\w.-]+)?)(@(?P<revision>[\w./-]+))?", re.ASCII)
_WANTED = ["*.json", "model*.safetensors", "vocab.txt"]
_OTHER_FORMATS = ["onnx/*", "openvino/*", "coreml/*"]


def fetch(source: str) -> Path:
    """The folder of `source`: a path, or a Hugging Face name with an optional `@revision`."""
    if Path(source).expanduser().is_dir():
        return Path(source).expanduser()
    name = _HUB_NAME.fullmatch(source)
    if not name:
        raise ExportError(f"{source} is neither a folder nor the name of a Hugging Face model")
    log.info("Fetching %s from Hugging Face", source)
    try:
        folder = snapshot_download(
            name["repository"],
            revision=name["revision"],
            allow_patterns=_WANTED,
            ignore_patterns=_OTHER_FORMATS,
        )
    except Exception as error:  # the hub's errors, its HTTP client's and the disk's
        cause = str(error).strip().partition("\n")[0]
        raise ExportError(
            f"{source} is not a folder, and could not be fetched from Hugging Face: {cause}"
        ) from error
    return Path(folder)
