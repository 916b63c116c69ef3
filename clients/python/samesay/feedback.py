"""Labels and the query log: their rules, their form on the wire, and the client's operations."""

from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import Any

from samesay import checks, limits, wire
from samesay.errors import InvalidArgumentError
from samesay.operations import CollectionOperations
from samesay.transport import Steps
from samesay.types import DayUsage, EntryUsage, Feedback, Hit, UnansweredGroup, Usage, Verdict
from samesay.v1 import feedback_pb2 as pb

_VERDICTS: dict[Verdict, pb.Verdict] = {
    "right": pb.VERDICT_RIGHT,
    "wrong": pb.VERDICT_WRONG,
    "none": pb.VERDICT_NONE,
}
_VERDICT_NAMES: dict[int, Any] = {number: name for name, number in _VERDICTS.items()}
_NOT_GIVEN: Any = object()


def check_feedback(value: object, field: str) -> Feedback:
    if not isinstance(value, Feedback):
        raise InvalidArgumentError(f"{field} must be a Feedback, not {type(value).__name__}")
    checks.check_text(value.text, f"{field}.text")
    checks.check_choice(value.verdict or " ", f"{field}.verdict", list(_VERDICTS))
    if value.verdict != "none":
        checks.check_id(value.entry_id, f"{field}.entry_id")
    elif value.entry_id:
        raise InvalidArgumentError(f"{field} says that no entry answers it, and names one")
    time, years = value.create_time, range(1971, datetime.now(UTC).year + 2)
    if time is not None and not (isinstance(time, datetime) and time.year in years):
        raise InvalidArgumentError(f"{field}.create_time must be a datetime in the past")
    return value


def read_feedback(label: pb.Feedback) -> Feedback:
    try:
        time = label.create_time.ToDatetime(UTC) if label.HasField("create_time") else None
    except ValueError:
        raise InvalidArgumentError("create_time is not a valid time") from None
    verdict = _VERDICT_NAMES.get(label.verdict, "")
    return Feedback(label.text, verdict, label.entry_id, label.id, time)


def write_feedback(label: Feedback) -> pb.Feedback:
    return pb.Feedback(
        text=label.text,
        verdict=_VERDICTS[label.verdict],
        entry_id=label.entry_id,
        id=label.id,
        create_time=label.create_time,
    )


class FeedbackOperations(CollectionOperations):
    def _feedback(
        self, text: str, *, right: str | None = _NOT_GIVEN, wrong: str | None = None
    ) -> Steps[list[str]]:
        """Says which entry answers a text, or which does not. `right=None` says that none does.

        It returns the ids of the labels, which `undo_feedback` takes.
        """
        checks.check_text(text, "text")
        labels = [] if wrong is None else [Feedback(text, "wrong", checks.check_id(wrong, "wrong"))]
        if right is None:
            labels.append(Feedback(text, "none"))
        elif right is not _NOT_GIVEN:
            labels.append(Feedback(text, "right", checks.check_id(right, "right")))
        if not labels:
            raise InvalidArgumentError("give right=ID, wrong=ID, or right=None if nothing answers")
        if wrong is not None and right == wrong:
            raise InvalidArgumentError(f"right and wrong are both {checks.quote(wrong)}")
        return (yield from self._add_feedback(labels))

    def _add_feedback(self, labels: Iterable[Feedback]) -> Steps[list[str]]:
        """Stores many labels in one atomic write, and returns their ids."""
        checked = checks.check_each(labels, "feedback", check_feedback, limits.FEEDBACK)
        response = yield pb.AddFeedbackRequest(
            collection=self.name, feedback=map(write_feedback, checked)
        )
        self._connection.wrote(self.name, response.revision)
        return list(response.ids)

    def _list_feedback(self) -> Steps[list[Feedback]]:
        """Every label, in the order in which they were stored."""
        response = yield pb.ListFeedbackRequest(collection=self.name)
        return list(map(read_feedback, response.feedback))

    def _undo_feedback(self, ids: Iterable[str]) -> Steps[int]:
        """Removes labels by id, and returns how many of them were stored."""
        checked = checks.check_each(ids, "ids", checks.check_id, limits.FEEDBACK)
        response = yield pb.DeleteFeedbackRequest(collection=self.name, ids=checked)
        self._connection.wrote(self.name, response.revision)
        return int(response.deleted_count)

    def _unanswered(self, limit: int = limits.DEFAULT_GROUPS) -> Steps[list[UnansweredGroup]]:
        """The logged queries that still get no match, grouped by meaning, the most asked first."""
        limit = checks.check_count(limit, "limit", 1, limits.BATCH_ITEMS)
        response = yield pb.FindUnansweredRequest(collection=self.name, limit=limit)
        return [
            UnansweredGroup(g.text, g.count, g.examples[:], [wire.read(Hit, h) for h in g.hits])
            for g in response.groups
        ]

    def _usage(self) -> Steps[Usage]:
        """From the log: the decisions of each day, and how often each entry was the answer."""
        response = yield pb.GetUsageRequest(collection=self.name)
        days = [
            DayUsage(date.fromisoformat(d.day), d.match, d.unsure, d.none) for d in response.days
        ]
        return Usage(days, [wire.read(EntryUsage, entry) for entry in response.entries])

    def _clear_log(self) -> Steps[None]:
        """Removes every query from the log. Labels stay."""
        yield pb.ClearQueryLogRequest(collection=self.name)
