"""How a server is set up. Each setting is also a SAMESAY_* variable."""

import shlex
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from samesay.checks import check_name
from samesay.errors import InvalidArgumentError
from samesay.transport import DEFAULT_ADDRESS
from samesay_server.folder import DEFAULT_DATA


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SAMESAY_", env_ignore_empty=True, frozen=True, protected_namespaces=()
    )

    data: Path = DEFAULT_DATA
    listen: str = Field(DEFAULT_ADDRESS, pattern=r"^.+:\d{1,5}$")
    insecure: bool = False
    workers: int | None = Field(None, ge=1, le=1024)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    database: str = ""
    model: Annotated[dict[str, str], NoDecode] = {}
    redis: str = Field("", repr=False)
    cache_mb: int = Field(64, ge=0)
    model_cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("samesay"))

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


def read_settings(**given: Any) -> Settings:
    """What is given, then the environment, then the defaults. None means not given."""
    try:
        return Settings(**{key: value for key, value in given.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        cause = "it must be HOST:PORT" if first["loc"] == ("listen",) else first["msg"]
        raise InvalidArgumentError(f"{first['loc'][0]}: {cause}") from None
