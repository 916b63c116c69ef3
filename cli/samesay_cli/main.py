"""Puts the subcommands together, and turns a user's mistake into one line and an exit status."""

import gc
import io
import sys
from importlib import import_module

import typer

import samesay
from samesay_files.showing import plain

_USING = "serve", "import_", "match", "similarity", "duplicates", "evaluate"
_IMPROVING = "unanswered", "feedback", "usage"
_MANAGING = "tune", "configure", "dump", "export", "load_test", "collections", "train"
_COMMANDS = {own.rstrip("_").replace("_", "-"): own for own in (*_USING, *_IMPROVING, *_MANAGING)}
_MODULES = {"usage": "unanswered"}  # where it is not the command's own name
_STATUSES = {
    "INVALID_ARGUMENT": 2,
    "NOT_FOUND": 3,
    "UNAUTHENTICATED": 4,
    "PERMISSION_DENIED": 4,
    "UNAVAILABLE": 5,
    "DEADLINE_EXCEEDED": 5,
}


def make_app(first_argument: str = "") -> typer.Typer:
    """If that names a subcommand, the others are not loaded."""
    app = typer.Typer(
        help="Find the stored question that says the same as a new one, in Chinese or English.",
        callback=lambda: None,  # or a lone subcommand would become the command
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in [first_argument] if first_argument in _COMMANDS else _COMMANDS:
        own = _COMMANDS[name]
        command = getattr(import_module(f"samesay_cli.commands.{_MODULES.get(own, own)}"), own)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # results hold any script, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        make_app(*sys.argv[1:2])()
    except (samesay.Error, OSError) as error:
        print(f"error: {plain(str(error))}", file=sys.stderr)
        sys.exit(_STATUSES.get(error.code.name, 1) if isinstance(error, samesay.Error) else 1)
    finally:
        gc.freeze()  # or Python would walk every loaded module several times as it ends
