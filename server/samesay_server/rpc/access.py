"""Who may call: API keys, and the addresses that need none."""

import hashlib
import hmac
import ipaddress
import re
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple, Self

from samesay.errors import InvalidArgumentError, PermissionDeniedError, UnauthenticatedError
from samesay.v1 import access_pb2 as pb

_LINE = re.compile(r"(read|write)\s+([!-~]{16,256})")


class Grant(NamedTuple):
    """What a caller may do."""

    may_write: bool
    has_key: bool = True


OWNER = Grant(may_write=True, has_key=False)  # where no key is needed
GRANT: ContextVar[Grant] = ContextVar("grant")  # of the call that is being answered


class AccessService:
    DESCRIPTOR = pb.DESCRIPTOR.services_by_name["AccessService"]

    async def get_access(self, _: pb.GetAccessRequest) -> pb.GetAccessResponse:
        grant = GRANT.get()
        return pb.GetAccessResponse(uses_keys=grant.has_key, may_write=grant.may_write)


class Keys:
    """Only their digests are kept, which also gives every comparison one length."""

    def __init__(self, may_write: dict[bytes, bool]) -> None:
        self._may_write = may_write

    @classmethod
    def read(cls, file: Path) -> Self:
        may_write = {}
        for number, line in enumerate(file.read_text("utf-8-sig", "replace").splitlines(), 1):
            if found := _LINE.fullmatch(line.strip()):
                may_write[_digest(found[2])] = found[1] == "write"
            elif line.strip() and not line.lstrip().startswith("#"):
                raise InvalidArgumentError(
                    f"{file}, line {number}: write `read KEY` or `write KEY`, where a key is 16 "
                    "to 256 ASCII characters with no spaces"
                )
        if not may_write:
            raise InvalidArgumentError(f"{file} has no keys")
        return cls(may_write)

    def knows(self, authorization: str) -> bool:
        return bool(self._rights(authorization))

    def check(self, authorization: str, is_write: bool) -> Grant:
        if not (may_write := self._rights(authorization)):
            problem = "the API key is not valid" if authorization else "an API key is needed"
            raise UnauthenticatedError(f"{problem}; send it as `authorization: Bearer KEY`")
        if is_write and not may_write[0]:
            raise PermissionDeniedError("this API key is read-only")
        return Grant(may_write[0])

    def _rights(self, authorization: str) -> list[bool]:
        scheme, _, key = authorization.partition(" ")
        given = _digest(key.strip() if scheme.lower() == "bearer" else "")
        return [own for known, own in self._may_write.items() if hmac.compare_digest(known, given)]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()
