"""The services that a server offers. A new one goes in both lists."""

from typing import Any

from samesay_server.engine import Engine
from samesay_server.rpc.access import AccessService
from samesay_server.rpc.admission import Admission
from samesay_server.rpc.feedback import FeedbackService
from samesay_server.rpc.index import IndexService
from samesay_server.rpc.match import MatchService
from samesay_server.rpc.sheet import SheetService
from samesay_server.rpc.similarity import SimilarityService

SERVICES: tuple[Any, ...] = (
    AccessService,
    FeedbackService,
    IndexService,
    MatchService,
    SheetService,
    SimilarityService,
)


def build_services(engine: Engine, admission: Admission) -> list[Any]:
    return [
        AccessService(),
        FeedbackService(engine),
        IndexService(engine),
        MatchService(engine, admission),
        SheetService(engine),
        SimilarityService(engine),
    ]
