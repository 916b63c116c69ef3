"""How a server is set up. Each setting is also a SAMESAY_* variable."""

import shlex
import ssl
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from samesay.checks import check_name
from samesay.errors import InvalidArgumentError
from samesay.transport import DEFAULT_ADDRESS
from samesay_server.rpc.access import is_loopback
from samesay_server.runtime.folder import DEFAULT_DATA
from samesay_server.runtime.home import cache_folder

SSF_WORDS = 50_000
"""How many of each language's words go in a table that is made from an encoder."""


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and port.isascii() and port.isdigit() and int(port) < 2**16):
        raise ValueError("it must be HOST:PORT")
    return host, int(port)


def _checked_address(address: str) -> str:
    if address:
        split_address(address)
    return address


Address = Annotated[str, AfterValidator(_checked_address)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SAMESAY_", env_ignore_empty=True, frozen=True, protected_namespaces=()
    )

    data: Path = DEFAULT_DATA
    listen: Address = Field(DEFAULT_ADDRESS, min_length=1)
    http: Address = ""
    metrics: Address = ""
    keys: Path | None = None
    insecure: bool = False
    tls_cert: Path | None = None
    tls_key: Path | None = None
    workers: int | None = Field(None, ge=1, le=1024)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    database: str = Field("", repr=False)
    model: Annotated[dict[str, str], NoDecode] = {}
    redis: str = Field("", repr=False)
    cache_mb: int = Field(64, ge=0)
    model_cache: Path = Field(default_factory=lambda known: cache_folder("samesay", known["data"]))
    ssf_words: int = Field(SSF_WORDS, ge=1_000, le=SSF_WORDS)
    log_format: Literal["text", "json"] = "text"
    log_calls: bool = False

    @field_validator("model", mode="before")
    @classmethod
    def _read_models(cls, value: Any) -> dict[str, str]:
        """Takes a dict, a list of NAME=SOURCE, or such a list in one string with spaces between."""
        if not isinstance(value, dict):
            items = shlex.split(value) if isinstance(value, str) else value
            value = dict(item.partition("=")[::2] for item in items)
        if not all(value.values()):
            raise ValueError("each model must be given as NAME=SOURCE")
        return {check_name(name, "model"): str(source) for name, source in value.items()}

    def check_exposure(self) -> None:
        """For a server that opens ports."""
        for address in filter(None, (self.listen, self.http)):
            if not (self.keys or self.insecure or is_loopback(split_address(address)[0])):
                raise InvalidArgumentError(
                    f"anyone who can reach {address} could read and change your collections; "
                    "give --keys FILE, listen on 127.0.0.1, or pass --insecure on a trusted network"
                )
        if self.tls_cert and self.tls_key:
            try:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(self.tls_cert, self.tls_key, password="")
            except OSError as error:
                raise InvalidArgumentError(
                    f"--tls-cert and --tls-key must be a PEM certificate and its key: {error}"
                ) from None
        elif self.tls_cert or self.tls_key:
            raise InvalidArgumentError("give --tls-cert and --tls-key together")


def read_settings(**given: Any) -> Settings:
    """What is given, then the environment, then the defaults. None means not given."""
    try:
        return Settings(**{key: value for key, value in given.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        raise InvalidArgumentError(f"{first['loc'][0]}: {cause}") from None
