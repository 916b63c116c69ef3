"""Who may call: API keys, what each allows, and the addresses that need none."""

import hashlib
import ipaddress
import re
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple, Self

from samesay.checks import check_name
from samesay.errors import InvalidArgumentError, PermissionDeniedError, UnauthenticatedError
from samesay.v1 import access_pb2 as pb

_LINE = re.compile(r"(read|write)\s+([!-~]{16,256})(\s.*)?")


class Grant(NamedTuple):
    """What a caller may do. With no names and no prefixes, it has every collection."""

    may_write: bool
    names: tuple[str, ...] = ()
    prefixes: tuple[str, ...] = ()
    has_key: bool = True

    @property
    def is_limited(self) -> bool:
        return bool(self.names or self.prefixes)

    def covers(self, name: str) -> bool:
        return not self.is_limited or name in self.names or name.startswith(self.prefixes)


OWNER = Grant(may_write=True, has_key=False)  # where no key is needed
GRANT: ContextVar[Grant] = ContextVar("grant")  # of the call that is being answered


class AccessService:
    DESCRIPTOR = pb.DESCRIPTOR.services_by_name["AccessService"]

    async def get_access(self, _: pb.GetAccessRequest) -> pb.GetAccessResponse:
        may_write, names, prefixes, has_key = GRANT.get()
        return pb.GetAccessResponse(
            uses_keys=has_key, may_write=may_write, names=names, prefixes=prefixes
        )


class Keys:
    """Only their digests are kept, so the time of a lookup tells nothing of a key."""

    def __init__(self, grants: dict[bytes, Grant]) -> None:
        self._grants = grants

    @classmethod
    def read(cls, file: Path) -> Self:
        grants: dict[bytes, Grant] = {}
        for number, line in enumerate(file.read_text("utf-8-sig", "replace").splitlines(), 1):
            if not line.strip() or line.lstrip().startswith("#"):
                continue
            digest, grant = _read_line(line.strip(), f"{file}, line {number}")
            if digest in grants and (grant.is_limited or grants[digest].is_limited):
                raise InvalidArgumentError(
                    f"{file}, line {number}: an earlier line has this key; "
                    "give all of a key's collections on one line"
                )
            grants[digest] = grant
        if not grants:
            raise InvalidArgumentError(f"{file} has no keys")
        return cls(grants)

    def knows(self, authorization: str) -> bool:
        return self._grant(authorization) is not None

    def check(self, authorization: str, is_write: bool) -> Grant:
        if not (grant := self._grant(authorization)):
            problem = "the API key is not valid" if authorization else "an API key is needed"
            raise UnauthenticatedError(f"{problem}; send it as `authorization: Bearer KEY`")
        if is_write and not grant.may_write:
            raise PermissionDeniedError("this API key is read-only")
        return grant

    def _grant(self, authorization: str) -> Grant | None:
        scheme, _, key = authorization.partition(" ")
        return self._grants.get(_digest(key.strip() if scheme.lower() == "bearer" else ""))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _read_line(line: str, place: str) -> tuple[bytes, Grant]:
    """No error repeats the line, since any word of it may be a key."""
    if not (found := _LINE.fullmatch(line)):
        raise InvalidArgumentError(
            f"{place}: write `read KEY` or `write KEY`, where a key is 16 to 256 ASCII "
            "characters with no spaces"
        )
    words = (found[3] or "").split()
    try:
        for word in words:
            check_name(word.removesuffix("*"), "collection")
    except InvalidArgumentError:
        raise InvalidArgumentError(
            f"{place}: after the key, write collections' names, or prefixes such as acme-*, "
            "with spaces between them"
        ) from None
    names = tuple(word for word in words if not word.endswith("*"))
    prefixes = tuple(word[:-1] for word in words if word.endswith("*"))
    return _digest(found[2]), Grant(found[1] == "write", names, prefixes)


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()
