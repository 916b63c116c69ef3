"""`samesay configure`."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from samesay import CollectionInfo, InvalidArgumentError
from samesay.checks import check_settings, quote
from samesay_cli.connection import CollectionOption, DataOption, ServerOption, connect
from samesay_cli.consent import YesOption, confirm
from samesay_cli.file_options import EncodingOption
from samesay_cli.output import JsonOption, print_fields, print_json, progress_bar
from samesay_cli.synonyms import joined_groups
from samesay_files.changes import is_much
from samesay_files.showing import print_notes
from samesay_files.text import read_text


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
    search_answers: Annotated[
        bool | None, Option(help="Search the answers when no question is a match.")
    ] = None,
    log_queries: Annotated[
        bool | None, Option(help="Keep what is asked, for `samesay unanswered`.")
    ] = None,
    encoder: Annotated[
        str | None, Option(metavar="NAME", help='A registered encoder, or "" for the default.')
    ] = None,
    pair_model: Annotated[
        str | None, Option(metavar="NAME", help='A registered model, or "" for none.')
    ] = None,
    untune: Annotated[bool, Option("--untune", help="Go back to the shipped weights.")] = False,
    yes: YesOption = False,
    encoding: EncodingOption = "",
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
) -> None:
    """Show a collection's settings, after changing those that are given."""
    changes: dict[str, Any] = {
        "precision": precision,
        "terms": terms and _lines(terms, encoding),
        "synonyms": synonyms and _groups(synonyms, encoding),
        "stop_words": stop_words and _lines(stop_words, encoding),
        "search_answers": search_answers,
        "log_queries": log_queries,
        "encoder": encoder,
        "pair_model": pair_model,
        "tuned": False if untune else None,
    }
    check_settings(changes)
    with connect(server, data) as client:
        faq = client.collection(collection)
        if terms or synonyms or stop_words:
            _confirm_removals(faq.info(), changes, yes)
        if (encoder, pair_model) != (None, None):
            with progress_bar("Switching models", faq.count()) as show:
                info = faq.update(**changes, progress=show)
        elif any(value is not None for value in changes.values()):
            info = faq.update(**changes)
        else:
            info = faq.info()
    print_notes(joined_groups(info.synonyms) if synonyms else ())
    (print_json if as_json else print_fields)(info)


def _confirm_removals(info: CollectionInfo, changes: dict[str, Any], yes: bool) -> None:
    """A file replaces its whole list, so an empty or wrong one would wipe it."""
    for name in ("terms", "synonyms", "stop_words"):
        if changes[name] is None:
            continue
        old, new = _words(getattr(info, name)), _words(changes[name])
        if is_much(len(removed := old - new), len(old)):
            what = f"{len(removed):,} of {info.name}'s {len(old):,} {name.replace('_', ' ')}"
            confirm(f"remove {what}, such as {quote(min(removed))}", yes)


def _words(items: list[str] | list[list[str]]) -> set[str]:
    return {word for item in items for word in ([item] if isinstance(item, str) else item)}


def _lines(file: Path, encoding: str) -> list[str]:
    return [line.strip() for line in read_text(file, encoding).splitlines() if line.strip()]


def _groups(file: Path, encoding: str) -> list[list[str]]:
    groups = []
    for number, line in enumerate(read_text(file, encoding).splitlines(), 1):
        words = [word.strip() for word in re.split("[,，、\t|]", line) if word.strip()]
        if len(words) == 1:
            raise InvalidArgumentError(
                f"{file}, line {number}: a group needs two or more words, with commas between"
            )
        groups += [words] if words else []
    return groups
