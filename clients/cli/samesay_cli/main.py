"""Puts the subcommands together, and turns a user's mistake into one line and an exit status."""

import io
import sys

import typer

import samesay
from samesay_cli.commands.configure import configure
from samesay_cli.commands.duplicates import duplicates
from samesay_cli.commands.evaluate import evaluate
from samesay_cli.commands.export import export
from samesay_cli.commands.import_ import import_
from samesay_cli.commands.load_test import load_test
from samesay_cli.commands.match import match
from samesay_cli.commands.serve import serve
from samesay_cli.commands.similarity import similarity
from samesay_cli.commands.train import train
from samesay_cli.commands.tune import tune
from samesay_cli.output import plain

app = typer.Typer(
    help="Find the stored question that says the same as a new one, in Chinese or English.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    serve,
    import_,
    match,
    similarity,
    evaluate,
    tune,
    duplicates,
    configure,
    export,
    load_test,
):
    app.command(command.__name__.rstrip("_").replace("_", "-"))(command)
app.add_typer(train, name="train")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # results hold any script, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app()
    except (samesay.Error, OSError) as error:
        print(f"error: {plain(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, samesay.InvalidArgumentError) else 1)
