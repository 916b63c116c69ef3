"""`samesay configure`."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from samesay_cli.connection import CollectionOption, DataOption, ServerOption, connect
from samesay_cli.files.options import EncodingOption
from samesay_cli.files.text import read_text
from samesay_cli.output import JsonOption, print_fields, print_json, progress_bar


def configure(
    collection: CollectionOption,
    precision: Annotated[
        float | None, Option(metavar="SHARE", help="Of matches that should be right: 0.8 to 1.")
    ] = None,
    terms: Annotated[Path | None, Option(metavar="FILE", help="A term a line.")] = None,
    synonyms: Annotated[
        Path | None, Option(metavar="FILE", help="A group a line, with commas between.")
    ] = None,
    stop_words: Annotated[Path | None, Option(metavar="FILE", help="A word a line.")] = None,
    encoder: Annotated[
        str | None, Option(metavar="NAME", help='A registered encoder, or "" for the default.')
    ] = None,
    pair_model: Annotated[
        str | None, Option(metavar="NAME", help='A registered model, or "" for none.')
    ] = None,
    untune: Annotated[bool, Option("--untune", help="Go back to the shipped weights.")] = False,
    encoding: EncodingOption = "",
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
) -> None:
    """Show a collection's settings, after changing those that are given."""
    changes: dict[str, Any] = {
        "precision": precision,
        "terms": terms and _lines(terms, encoding),
        "synonyms": synonyms and [_group(line) for line in _lines(synonyms, encoding)],
        "stop_words": stop_words and _lines(stop_words, encoding),
        "encoder": encoder,
        "pair_model": pair_model,
        "tuned": False if untune else None,
    }
    with connect(server, data) as client:
        faq = client.collection(collection)
        if (encoder, pair_model) != (None, None):
            with progress_bar("Switching models", faq.count()) as show:
                info = faq.update(**changes, progress=show)
        elif any(value is not None for value in changes.values()):
            info = faq.update(**changes)
        else:
            info = faq.info()
    (print_json if as_json else print_fields)(info)


def _lines(file: Path, encoding: str) -> list[str]:
    return [line.strip() for line in read_text(file, encoding).splitlines() if line.strip()]


def _group(line: str) -> list[str]:
    return [word.strip() for word in re.split("[,，、\t|]", line) if word.strip()]
