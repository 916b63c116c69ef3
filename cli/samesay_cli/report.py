"""Shows an evaluation, in the terminal or as a web page."""

from collections.abc import Mapping
from typing import Any

from samesay_cli.output import percent, print_table
from samesay_files.showing import plain

_SHARES = {
    "P@1": "p_at_1",
    "P@3": "p_at_3",
    "P@5": "p_at_5",
    "MRR": "mrr",
    "precision": "precision",
    "coverage": "coverage",
    "ECE": "calibration_error",
}
_TIMES = {"median ms": "median_ms", "p95 ms": "p95_ms"}
_CUTS_SHOWN = (0.5, 0.7, 0.8, 0.9, 0.95)
_ROWS_SHOWN = 5
_WIDTH = 70


def _figures(report: Mapping[str, Any]) -> tuple[list[str], list[list[str]]]:
    rows = [
        [
            name,
            *(percent(own[key]) for key in _SHARES.values()),
            *(f"{own[key]:.1f}" for key in _TIMES.values()),
        ]
        for name, own in report["methods"].items()
    ]
    return ["method", *_SHARES, *_TIMES], rows


def print_report(report: Mapping[str, Any]) -> None:
    """The figures of every method, and the details of the first."""
    print(
        f"{plain(report['task'])}: {report['entries']:,} entries, {report['queries']:,} queries "
        f"({report['unanswerable']:,} with no answer), language {report['language']}\n"
    )
    print_table(*_figures(report))
    name, own = next(iter(report["methods"].items()))
    if report["unanswerable"]:
        print(
            f"\nOf the queries with no answer, {name} gave {percent(own['unanswerable_none'])}% "
            f"none and {percent(own['unanswerable_match'])}% match."
        )
    print()
    print_table(
        (f"{name}: score above", "precision", "coverage"),
        [
            (f"{point['score']:.2f}", percent(point["precision"]), percent(point["coverage"]))
            for point in own["curve"]
            if point["score"] in _CUTS_SHOWN
        ],
    )
    if own["errors"]:
        print(f"\nThe worst of {len(own['errors']):,} errors (--html and --json have more)")
    for error in own["errors"][:_ROWS_SHOWN]:
        print(f"  {error['kind']}, {error['score']:.2f}: {plain(error['text'], _WIDTH)}")
        for label in ("found", "expected"):
            print(f"    {label:8}  {_entry(error[label][0]) if error[label] else 'nothing'}")
        for reason in error["reasons"]:
            print(f"    reason    {plain(reason)}")
    if own["confusions"]:
        print("\nEntries that get confused")
    for pair in own["confusions"][:_ROWS_SHOWN]:
        print(
            f"  {pair['queries']:3} × {_entry(pair['expected'])}\n     as {_entry(pair['found'])}"
        )


def _entry(entry: Mapping[str, str]) -> str:
    return plain(f"[{entry['id']}] {entry['text']}", _WIDTH)


def html_report(report: Mapping[str, Any]) -> str:
    """One file, with no script and nothing to fetch."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("samesay_cli", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = percent
    header, rows = _figures(report)
    return environment.get_template("report.html").render(report, header=header, rows=rows)
