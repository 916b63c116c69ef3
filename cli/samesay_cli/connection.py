"""The options that say which server a command talks to."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

import samesay
import samesay_server
from samesay_server.runtime.folder import DEFAULT_DATA

CollectionOption = Annotated[str, typer.Option(metavar="NAME", help="The collection's name.")]
ServerOption = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help="A running server. [env: SAMESAY_SERVER, SAMESAY_KEY, SAMESAY_TLS]"
    ),
]
DataOption = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="A data folder to open, if no server is given. [env: SAMESAY_DATA; default: ./data]",
    ),
]

_TIMEOUT_SECONDS = 3600.0  # a person is watching, and can press Ctrl-C


def connect(server: str | None, data: Path | None, create: bool = False) -> samesay.Client:
    """Only with `create` is a missing data folder made."""
    if address := _address(server, data):
        return samesay.Client(address, timeout=_TIMEOUT_SECONDS, **_credentials(address))
    data = _folder(data)
    if not create and not data.is_dir():
        raise samesay.NotFoundError(
            f"the data folder {data} does not exist; import a file, or give --data or --server"
        )
    return samesay_server.open(data, timeout=_TIMEOUT_SECONDS)


def has_server(server: str | None, data: Path | None) -> bool:
    """Whether there is a server or a data folder to connect to, without making one."""
    return bool(_address(server, data)) or _folder(data).is_dir()


def connect_like(client: samesay.Client, timeout: float) -> samesay.AsyncClient:
    """Another connection to the same server, which shows each failure and never tries again."""
    credentials = _credentials(client.address)
    return samesay.AsyncClient(client.address, timeout=timeout, retry=False, **credentials)


@contextmanager
def connect_or_scratch(server: str | None, data: Path | None) -> Iterator[samesay.Client]:
    """For commands that keep nothing: with no server or folder given, uses a temporary folder."""
    with (
        tempfile.TemporaryDirectory(prefix="samesay-") as scratch,
        connect(server, data if _address(server, data) else data or Path(scratch), True) as client,
    ):
        yield client


def _folder(data: Path | None) -> Path:
    return (data or Path(os.environ.get("SAMESAY_DATA") or DEFAULT_DATA)).expanduser()


def _credentials(address: str) -> dict[str, Any]:
    """From the environment, since other users can read a command's arguments."""
    if address.startswith("unix:"):
        return {}
    tls = os.environ.get("SAMESAY_TLS", "")
    flags = {"1": True, "true": True, "0": False, "false": False}
    return {"key": os.environ.get("SAMESAY_KEY", "").strip(), "tls": flags.get(tls.lower(), tls)}


def _address(server: str | None, data: Path | None) -> str | None:
    if server and data:
        raise samesay.InvalidArgumentError("give --server or --data, not both")
    return server or (None if data else os.environ.get("SAMESAY_SERVER"))
