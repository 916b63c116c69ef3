"""The page's static files. Only those in the table are served, so a path never reaches the disk."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import PurePath
from typing import NamedTuple

_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'"


class PageFile(NamedTuple):
    headers: Mapping[str, str]
    body: bytes


def read_page_files() -> dict[str, PageFile]:
    """By the path of its URL."""
    table = {
        f"/{file.name}": PageFile(_headers(kind), file.read_bytes())
        for file in files("samesay_server").joinpath("page").iterdir()
        if (kind := _TYPES.get(PurePath(file.name).suffix))
    }
    return table | {"/": table["/index.html"]}


def _headers(kind: str) -> dict[str, str]:
    return {
        "content-type": f"{kind}; charset=utf-8",
        "content-security-policy": _POLICY,
        "x-content-type-options": "nosniff",
    }
