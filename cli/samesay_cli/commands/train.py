"""`samesay train`."""

import importlib.util
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

import samesay
from samesay_cli.commands.export import OutOption, PrecisionOption
from samesay_cli.connection import (
    CollectionOption,
    DataOption,
    ServerOption,
    connect,
    connect_or_scratch,
)
from samesay_cli.file_options import EncodingOption, with_file_options
from samesay_cli.output import (
    JsonOption,
    print_figures,
    print_json,
    print_outcome,
    show_export_progress,
)
from samesay_export.errors import ExportError
from samesay_files.labelled import read_pairs, read_queries
from samesay_files.options import DETECT, FileOptions
from samesay_files.showing import print_notes
from samesay_files.text import read_text

if TYPE_CHECKING:
    from samesay_training.runs import Report

train = Typer(help="Train a model on your own text.", no_args_is_help=True, rich_markup_mode=None)

EpochsOption = Annotated[int | None, Option(metavar="N", min=1, help="The most passes.")]
MinutesOption = Annotated[
    float | None, Option(metavar="N", min=0.1, help="A time budget for the whole run.")
]
SeedOption = Annotated[int, Option(metavar="N", min=0, max=2**32 - 1)]
DeviceOption = Annotated[Literal["auto", "cpu", "cuda"], Option()]

_RELSTM_MINUTES = 20


@train.command()
@with_file_options
def relstm(
    pairs: Annotated[Path, Option(metavar="FILE", help="Two texts, and 1 or 0, a row.")],
    out: OutOption,
    dev: Annotated[Path | None, Option(metavar="FILE", help="Pairs to measure on.")] = None,
    preset: Annotated[Literal["default", "paper"], Option()] = "default",
    vectors: Annotated[
        str, Option(metavar="MODEL", help="Start from this encoder's word vectors: embedding.")
    ] = "",
    teacher: Annotated[
        str, Option(metavar="MODEL", help="Distil this served encoder or pair model.")
    ] = "",
    epochs: EpochsOption = None,
    minutes: MinutesOption = None,
    seed: SeedOption = 0,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
    reading: FileOptions = DETECT,
) -> None:
    """Train a Re-LSTM pair classifier, for `serve --model relstm=DIR`.

    The default preset stops at 20 minutes, unless --epochs or --minutes says otherwise. The same
    command resumes a run that was stopped.
    """
    from samesay_training.pairs import check_learnable
    from samesay_training.runs import RunSettings

    if preset == "default" and not epochs:
        minutes = minutes or _RELSTM_MINUTES
    with _training("torch"):
        labelled, measured = read_pairs(pairs, reading), read_pairs(dev, reading) if dev else []
        check_learnable(labelled, str(pairs))
        from samesay_training.relstm.recipe import PRESETS, Help, train_relstm

        settings = RunSettings(out, epochs, minutes, seed, device)
        with connect_or_scratch(server, data) if vectors or teacher else nullcontext() as client:
            help_ = Help(vectors, teacher)
            report = train_relstm(labelled, measured, PRESETS[preset], help_, client, settings)
    _show(report, as_json, f"Serve it with --model relstm={out}")


def _from_feedback(faq: samesay.Collection) -> list[samesay.LabelledQuery]:
    labels = []
    try:
        labels = faq.list_feedback() if faq.info().feedback_count else []
    except samesay.PermissionDeniedError:
        print_notes(["Training without the collection's feedback, which needs a write key."])
    return [
        samesay.LabelledQuery(label.text, [label.entry_id] if label.entry_id else [])
        for label in labels
        if label.verdict != "wrong"
    ]


def _fine_tuning(kind: Literal["pair", "encoder"]) -> Callable[..., None]:
    @with_file_options
    def command(
        collection: CollectionOption,
        out: OutOption,
        queries: Annotated[
            Path | None, Option(metavar="FILE", help="Labelled queries: text and relevant.")
        ] = None,
        pairs: Annotated[
            Path | None, Option(metavar="FILE", help="General pairs to mix in.")
        ] = None,
        base: Annotated[
            str, Option(metavar="MODEL", help="A checkpoint's folder, or its name on Hugging Face.")
        ] = "",
        precision: PrecisionOption = "int8",
        epochs: EpochsOption = None,
        minutes: MinutesOption = None,
        seed: SeedOption = 0,
        device: DeviceOption = "auto",
        as_json: JsonOption = False,
        server: ServerOption = None,
        data: DataOption = None,
        reading: FileOptions = DETECT,
    ) -> None:
        from samesay_server.models.roles import ENCODER_ROLES, ROLES
        from samesay_training.runs import RunSettings

        labelled, general = (
            read_queries(queries, reading) if queries else [],
            read_pairs(pairs, reading) if pairs else [],
        )
        with _training("torch", "transformers"), connect(server, data) as client:
            faq = client.collection(collection)
            language, labelled = faq.info().language, [*_from_feedback(faq), *labelled]
            from samesay_training.finetuning.recipe import FineTuning, fine_tune

            base = base or ROLES["bert" if kind == "pair" else ENCODER_ROLES[language]].source
            job = FineTuning(kind, base, collection, labelled, general, precision)
            report = fine_tune(job, client, RunSettings(out, epochs, minutes, seed, device))
        flag = "--pair-model" if kind == "pair" else "--encoder"
        advice = (
            f"To use it, put it in the data folder as models/{out.name}, and run: "
            f"samesay configure --collection {collection} {flag} {out.name}"
        )
        if queries:
            advice += f", and then: samesay tune --collection {collection} --queries {queries}"
        _show(report, as_json, advice)

    return command


train.command("bert", help="Fine-tune a pair model on a collection, as the SOTM paper does.")(
    _fine_tuning("pair")
)
train.command("encoder", help="Fine-tune an encoder on a collection.")(_fine_tuning("encoder"))


@train.command("word-vectors")
def word_vectors(
    corpus: Annotated[Path, Argument(help="Text, a sentence or more a line. May be gzipped.")],
    out: Annotated[
        Path, Option(metavar="FILE", help="A word2vec file; binary if it ends in .bin.")
    ] = Path("word-vectors.bin"),
    dimensions: Annotated[int, Option(min=2, max=4096)] = 200,
    min_count: Annotated[int, Option(min=1, help="Rarer words are left out.")] = 5,
    epochs: Annotated[int, Option(min=1)] = 5,
    encoding: EncodingOption = "",
    as_json: JsonOption = False,
) -> None:
    """Train the SSF paper's skip-gram vectors, for `serve --model ssf=FILE`."""
    with _training():
        from samesay_training.word_vectors import train_word_vectors

        lines = io.StringIO(read_text(corpus, encoding))
        count = train_word_vectors(lines, out, dimensions, min_count, epochs)
    sentence = f"Wrote vectors of {count:,} words. Serve them with --model ssf={out}"
    print_outcome(as_json, sentence, out=str(out), words=count)


@contextmanager
def _training(*libraries: str) -> Iterator[None]:
    if not all(map(importlib.util.find_spec, libraries)):
        raise samesay.FailedPreconditionError('training needs an extra: pip install ".[train]"')
    show_export_progress()
    try:
        yield
    except ExportError as error:
        raise samesay.InvalidArgumentError(str(error)) from None


def _show(report: Report, as_json: bool, advice: str) -> None:
    if as_json:
        print_json(report)
        return
    print_figures("", report.figures)
    print(f"Trained in {report.seconds / 60:.1f} minutes. {report.note}".strip())
    if not report.is_worse:
        print(advice)
