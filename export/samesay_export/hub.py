"""Downloads from Hugging Face, or from the mirror that HF_ENDPOINT names."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import httpx2
import huggingface_hub
from huggingface_hub import RepoFile, constants
from huggingface_hub.utils._http import default_client_factory
from huggingface_hub.utils._paths import filter_repo_objects

_WANTED = ["*.json", "model*.safetensors", "vocab.txt"]
_OTHER_FORMATS = ["onnx/*", "openvino/*", "coreml/*"]
_MOST_SECONDS = 24 * 3600  # the HTTP client fails on a limit of weeks, which some set to mean none


def _limit_waiting(request: httpx2.Request) -> None:
    """The library asks for no time limit on its API calls, whatever the client's default is."""
    limits = request.extensions["timeout"].items()
    request.extensions["timeout"] = {
        step: min(seconds or constants.HF_HUB_DOWNLOAD_TIMEOUT, _MOST_SECONDS)
        for step, seconds in limits
    }


def _client() -> httpx2.Client:
    client = default_client_factory()
    client.event_hooks["request"].append(_limit_waiting)
    return client


huggingface_hub.set_client_factory(_client)
# Not through their variables, which are read too early: transformers may have loaded the library.
constants.HF_HUB_DISABLE_TELEMETRY = True
constants.HF_HUB_DISABLE_XET = True  # Xet has its own servers and client, and so bypasses mirrors


def download(repository: str, revision: str | None, wants_weights: Callable[[Path], bool]) -> Path:
    """A checkpoint's files, from the hub's cache if the hub can't give them.

    `wants_weights` is asked of the folder when it has all the other files.
    """

    def snapshot(local_files_only: bool, without: Sequence[str] = ()) -> Path:
        folder = huggingface_hub.snapshot_download(
            repository,
            revision=revision,
            allow_patterns=_WANTED,
            ignore_patterns=[*_OTHER_FORMATS, *without],
            local_files_only=local_files_only,
        )
        return Path(folder)

    try:
        # Asked first, and once: a download would retry a hub that never answers for minutes.
        huggingface_hub.model_info(repository, revision=revision)
    except Exception as error:
        try:
            return snapshot(local_files_only=True)
        except FileNotFoundError:
            raise error from None
    folder = snapshot(local_files_only=False, without=["*.safetensors"])
    return snapshot(local_files_only=False) if wants_weights(folder) else folder


def versions(repository: str, revision: str | None) -> Iterator[tuple[str, dict[str, str]]]:
    """A commit for each state of a checkpoint's files, newest first, and its weights' SHA-256s."""
    huggingface_hub.model_info(repository, revision=revision)  # as in `download`
    seen = set()
    for commit in huggingface_hub.list_repo_commits(repository, revision=revision):
        tree = huggingface_hub.list_repo_tree(repository, recursive=True, revision=commit.commit_id)
        files = {file.path: file for file in tree if isinstance(file, RepoFile)}
        wanted = filter_repo_objects(files, allow_patterns=_WANTED, ignore_patterns=_OTHER_FORMATS)
        state = frozenset((path, files[path].blob_id) for path in wanted)
        if state not in seen:
            seen.add(state)
            large = {path: lfs.sha256 for path, _ in state if (lfs := files[path].lfs)}
            yield commit.commit_id, {p: s for p, s in large.items() if p.endswith(".safetensors")}
