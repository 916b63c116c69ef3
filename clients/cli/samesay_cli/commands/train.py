"""`samesay train`."""

import gzip
import importlib.util
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import samesay
from samesay_cli.output import show_export_progress

train = Typer(help="Train a model on your own text.", no_args_is_help=True, rich_markup_mode=None)


@train.command("word-vectors")
def word_vectors(
    corpus: Annotated[
        Path, Argument(help="UTF-8 text, a sentence or more a line. May be gzipped.")
    ],
    out: Annotated[
        Path, Option(metavar="FILE", help="A word2vec file; binary if it ends in .bin.")
    ] = Path("word-vectors.bin"),
    dimensions: Annotated[int, Option(min=2, max=4096)] = 200,
    min_count: Annotated[int, Option(min=1, help="Rarer words are left out.")] = 5,
    epochs: Annotated[int, Option(min=1)] = 5,
) -> None:
    """Train the SSF paper's skip-gram vectors, for `serve --model ssf=FILE`."""
    if not importlib.util.find_spec("gensim"):
        raise samesay.FailedPreconditionError('training needs an extra: pip install ".[train]"')
    from samesay_export.errors import ExportError
    from samesay_export.training.word_vectors import train_word_vectors

    show_export_progress()
    opener = gzip.open if corpus.suffix.lower() == ".gz" else open
    try:
        with opener(corpus, "rt", encoding="utf-8-sig") as lines:
            count = train_word_vectors(lines, out, dimensions, min_count, epochs)
    except (UnicodeDecodeError, EOFError) as error:
        raise samesay.InvalidArgumentError(f"{corpus} is not whole UTF-8 text: {error}") from None
    except ExportError as error:
        raise samesay.InvalidArgumentError(str(error)) from None
    print(f"Wrote vectors of {count:,} words. Serve them with --model ssf={out}")
