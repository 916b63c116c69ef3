"""`samesay duplicates`."""

from typing import Annotated

from typer import Option

from samesay_cli.connection import CollectionOption, DataOption, ServerOption, connect
from samesay_cli.file_options import ResultsOption
from samesay_cli.output import JsonOption, print_json, print_outcome
from samesay_files.results import check_results_file, write_results
from samesay_files.showing import plain


def duplicates(
    collection: CollectionOption,
    threshold: Annotated[
        float | None, Option(metavar="COSINE", help="From 0.5 to 1. The default suits the encoder.")
    ] = None,
    out: ResultsOption = None,
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
) -> None:
    """List the groups of entries that say the same."""
    if out:
        check_results_file(out)
    with connect(server, data) as client:
        faq = client.collection(collection)
        groups = faq.duplicates(threshold)
        entries = faq.get(own for group in groups for own in group.ids) if out else []
    summary = f"Groups: {len(groups):,}. Entries in them: {sum(len(g.ids) for g in groups):,}."
    if out:
        answers = {entry.id: entry.answer for entry in entries}
        rows = [
            {
                "group": number,
                "score": round(group.score, 4),
                "id": entry_id,
                "text": text,
                "answer": answers.get(entry_id, ""),
            }
            for number, group in enumerate(groups, 1)
            for entry_id, text in zip(group.ids, group.texts, strict=True)
        ]
        write_results(out, ("group", "score", "id", "text", "answer"), rows)
        print_outcome(as_json, f"Wrote {out}. {summary}", out=str(out), groups=len(groups))
        return
    for group in groups:
        if as_json:
            print_json(group)
            continue
        print(f"{group.score:.2f}")
        for entry_id, text in zip(group.ids, group.texts, strict=True):
            print(plain(f"  [{entry_id}] {text}", 120))
    if not as_json:
        print(summary)
