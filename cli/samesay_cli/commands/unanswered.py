"""`samesay unanswered` and `samesay usage`, which both read the query log."""

from dataclasses import asdict
from typing import Annotated, Any

from typer import Option

from samesay import Collection, UnansweredGroup, limits
from samesay_cli.connection import CollectionOption, DataOption, ServerOption, connect
from samesay_cli.file_options import ResultsOption
from samesay_cli.output import JsonOption, percent, print_json, print_outcome, print_table
from samesay_files.results import check_results_file, write_results
from samesay_files.showing import plain, print_notes

_CLOSEST = [f"closest {n} {field}" for n in (1, 2, 3) for field in ("id", "text")]
_COLUMNS = "text", "count", "right", "none", *_CLOSEST, "also asked as"
_ENTRIES_SHOWN = 20


def unanswered(
    collection: CollectionOption,
    out: ResultsOption = None,
    limit: Annotated[int, Option(metavar="N", help="The most groups.")] = limits.DEFAULT_GROUPS,
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
) -> None:
    """List what was asked and got no match, grouped by meaning, the most asked first."""
    if out:
        check_results_file(out)
    with connect(server, data) as client:
        groups = _with_log(client.collection(collection)).unanswered(limit)
    summary = f"Groups: {len(groups):,}. Queries in them: {sum(g.count for g in groups):,}."
    if out:
        write_results(out, _COLUMNS, list(map(_row, groups)))
        advice = "Fill in `right` with an id, or `none` with x, and give it to `samesay feedback`."
        print_outcome(as_json, f"Wrote {out}. {summary} {advice}", out=str(out), groups=len(groups))
        return
    for group in groups:
        if as_json:
            print_json(group)
            continue
        print(plain(f"{group.count:5,}  {group.text}", 120))
        for example in group.examples[1:]:
            print(plain(f"       {example}", 120))
        for hit in group.hits:
            print(plain(f"         {hit.score:.2f} [{hit.id}] {hit.text}", 120))
    if not as_json:
        print(summary)


def usage(
    collection: CollectionOption,
    clear: Annotated[bool, Option("--clear", help="Empty the query log instead.")] = False,
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
) -> None:
    """Show the share answered by day, and how often each entry was the answer."""
    with connect(server, data) as client:
        if clear:
            client.collection(collection).clear_log()
            print_outcome(as_json, f"Cleared the query log of {collection}.", cleared=True)
            return
        found = _with_log(client.collection(collection)).usage()
    if as_json:
        days = [asdict(own) | {"day": str(own.day)} for own in found.days]
        print_json({"days": days, "entries": found.entries})
        return
    print_table(
        ("day", "match", "unsure", "none", "% answered"),
        [
            (str(d.day), f"{d.match:,}", f"{d.unsure:,}", f"{d.none:,}", percent(d.share_answered))
            for d in found.days
        ],
    )
    for entry in found.entries[:_ENTRIES_SHOWN]:
        print(plain(f"{entry.count:7,}  [{entry.id}] {entry.text}", 120))
    if len(found.entries) > _ENTRIES_SHOWN:
        print(f"{len(found.entries) - _ENTRIES_SHOWN:,} more entries, which --json lists")


def _with_log(faq: Collection) -> Collection:
    if not faq.info().log_queries:
        command = f"samesay configure --collection {faq.name} --log-queries"
        print_notes([f"The query log is off. To turn it on, run: {command}"])
    return faq


def _row(group: UnansweredGroup) -> dict[str, Any]:
    closest = (own for hit in group.hits for own in (hit.id, hit.text))
    row = {"text": group.text, "count": group.count, "right": "", "none": ""}
    others = "\n".join(group.examples[1:])
    return row | dict(zip(_CLOSEST, closest, strict=False)) | {"also asked as": others}
