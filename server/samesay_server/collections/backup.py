"""A collection's tuning as text, for a dump."""

from pydantic import BaseModel, ValidationError

from samesay.checks import check_each, check_query
from samesay.errors import FailedPreconditionError, InvalidArgumentError
from samesay.types import LabelledQuery
from samesay_search.records import CollectionSettings, Tuning


class Backup(BaseModel, frozen=True):
    fingerprints: list[str]
    tuning: Tuning | None
    queries: list[LabelledQuery]


def fingerprints(settings: CollectionSettings) -> list[str]:
    return [ref.fingerprint for ref in (settings.encoder, settings.pair_model) if ref]


def read_backup(text: str) -> Backup:
    try:
        backup = Backup.model_validate_json(text)
    except ValidationError:
        raise not_a_backup() from None
    check_each(backup.queries, "tuning.queries", check_query)
    return backup


def check_models(backup: Backup, settings: CollectionSettings) -> None:
    if backup.fingerprints != fingerprints(settings):
        raise FailedPreconditionError("the tuning is for other models than the collection's")


def not_a_backup() -> InvalidArgumentError:
    return InvalidArgumentError("tuning is not what GetTuning gave")
