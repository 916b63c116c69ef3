"""Puts the subcommands together, and turns a user's mistake into one line and an exit status."""

import io
import sys

import typer

import samesay
from samesay_cli.commands.collections import collections
from samesay_cli.commands.configure import configure
from samesay_cli.commands.dump import dump
from samesay_cli.commands.duplicates import duplicates
from samesay_cli.commands.evaluate import evaluate
from samesay_cli.commands.export import export
from samesay_cli.commands.feedback import feedback
from samesay_cli.commands.import_ import import_
from samesay_cli.commands.load_test import load_test
from samesay_cli.commands.match import match
from samesay_cli.commands.serve import serve
from samesay_cli.commands.similarity import similarity
from samesay_cli.commands.train import train
from samesay_cli.commands.tune import tune
from samesay_cli.commands.unanswered import unanswered, usage
from samesay_files.showing import plain

_USING = serve, import_, match, similarity, duplicates, evaluate
_IMPROVING = unanswered, feedback, usage
_MANAGING = tune, configure, dump, export, load_test
_STATUSES = {
    "INVALID_ARGUMENT": 2,
    "NOT_FOUND": 3,
    "UNAUTHENTICATED": 4,
    "PERMISSION_DENIED": 4,
    "UNAVAILABLE": 5,
    "DEADLINE_EXCEEDED": 5,
}

app = typer.Typer(
    help="Find the stored question that says the same as a new one, in Chinese or English.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (*_USING, *_IMPROVING, *_MANAGING):
    app.command(command.__name__.rstrip("_").replace("_", "-"))(command)
app.add_typer(collections, name="collections")
app.add_typer(train, name="train")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # results hold any script, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app()
    except (samesay.Error, OSError) as error:
        print(f"error: {plain(str(error))}", file=sys.stderr)
        sys.exit(_STATUSES.get(error.code.name, 1) if isinstance(error, samesay.Error) else 1)
