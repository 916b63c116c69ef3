"""Asks before a command removes much of what a user has stored."""

import sys
from typing import Annotated

import typer

from samesay import InvalidArgumentError
from samesay_files.showing import plain

YesOption = Annotated[bool, typer.Option("--yes", help="Don't ask before removing much.")]


def confirm(action: str, yes: bool) -> None:
    """Returns only if the user agrees to the action, such as "delete 3 entries"."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise InvalidArgumentError(
            f"this would {action}. Nothing was changed; if you mean it, give --yes"
        )
    typer.confirm(plain(f"This will {action}. Go on?"), abort=True, err=True)
