"""IndexService."""

import asyncio
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from samesay import checks, limits, wire
from samesay.errors import InvalidArgumentError
from samesay.types import Entry, LabelledQuery
from samesay.v1 import index_pb2 as pb
from samesay_search.criteria import Criteria
from samesay_search.records import Head
from samesay_server.collections.backup import Backup, fingerprints, read_backup
from samesay_server.engine import Engine
from samesay_workers import tasks
from samesay_workers.revisions import Revision

_DEFAULT_PAGE_SIZE = 100
_CHANGEABLE = (*checks.SETTINGS, "tuned")


class IndexService:
    DESCRIPTOR = pb.DESCRIPTOR.services_by_name["IndexService"]

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._catalog = engine.catalog

    async def create_collection(
        self, request: pb.CreateCollectionRequest
    ) -> pb.CreateCollectionResponse:
        given = request.collection
        name = checks.check_name(given.name, "collection.name")
        head = await self._catalog.create(
            name, given.language, given.encoder, _settings(given, _CHANGEABLE[1:])
        )
        return pb.CreateCollectionResponse(collection=await self._collection(head))

    async def get_collection(self, request: pb.GetCollectionRequest) -> pb.GetCollectionResponse:
        head = await self._catalog.describe(checks.collection_of(request))
        return pb.GetCollectionResponse(collection=await self._collection(head))

    async def list_collections(self, _: pb.ListCollectionsRequest) -> pb.ListCollectionsResponse:
        heads = await self._catalog.describe_all()
        return pb.ListCollectionsResponse(collections=[await self._collection(h) for h in heads])

    async def update_collection(
        self, request: pb.UpdateCollectionRequest
    ) -> pb.UpdateCollectionResponse:
        name = checks.check_name(request.collection.name, "collection.name")
        paths = request.update_mask.paths
        if not paths:
            raise InvalidArgumentError("update_mask is empty; name the settings to change")
        for path in paths:
            checks.check_choice(path or " ", "update_mask", _CHANGEABLE)
        values = _settings(request.collection, paths)
        head = await self._catalog.update(name, values, queries=[] if "tuned" in paths else None)
        if not {"encoder", "pair_model"}.isdisjoint(paths):
            head = await self._engine.switcher.follow(head)
        return pb.UpdateCollectionResponse(collection=await self._collection(head))

    async def delete_collection(
        self, request: pb.DeleteCollectionRequest
    ) -> pb.DeleteCollectionResponse:
        return pb.DeleteCollectionResponse(
            revision=await self._catalog.drop(checks.collection_of(request))
        )

    async def upsert_entries(self, request: pb.UpsertEntriesRequest) -> pb.UpsertEntriesResponse:
        name = checks.collection_of(request)
        entries = await asyncio.to_thread(_entries, request)
        revision = await self._catalog.upsert(name, entries, checks.check_etags(request.if_match))
        return pb.UpsertEntriesResponse(revision=revision)

    async def get_entries(self, request: pb.GetEntriesRequest) -> pb.GetEntriesResponse:
        entries = await self._catalog.get(
            checks.collection_of(request), list(dict.fromkeys(_ids(request)))
        )
        return await asyncio.to_thread(pb.GetEntriesResponse, entries=map(_with_etag, entries))

    async def list_entries(self, request: pb.ListEntriesRequest) -> pb.ListEntriesResponse:
        size = checks.check_count(request.page_size, "page_size", 0, limits.BATCH_ITEMS)
        size = size or _DEFAULT_PAGE_SIZE
        after_id = checks.check_string(request.page_token, "page_token", limits.ID_CHARACTERS)
        criteria = Criteria(_where(request), checks.check_string(request.search, "search"))
        entries, has_more, total, note = await self._catalog.page(
            checks.collection_of(request), after_id, size, criteria
        )
        return await asyncio.to_thread(
            pb.ListEntriesResponse,
            entries=map(_with_etag, entries),
            next_page_token=entries[-1].id if has_more else "",
            total_size=total,
            note=note,
        )

    async def delete_entries(self, request: pb.DeleteEntriesRequest) -> pb.DeleteEntriesResponse:
        name, if_match, note = (
            checks.collection_of(request),
            checks.check_etags(request.if_match),
            "",
        )
        if not request.HasField("where"):
            revision, count = await self._catalog.delete(name, _ids(request), if_match)
        elif request.ids:
            raise InvalidArgumentError("give ids or where, not both")
        else:
            where = _where(request)
            revision, count, note = await self._catalog.delete_where(name, where, if_match)
        return pb.DeleteEntriesResponse(revision=revision, deleted_count=count, note=note)

    async def merge_entries(self, request: pb.MergeEntriesRequest) -> pb.MergeEntriesResponse:
        keep, others = checks.check_merge(request.keep_id, request.merge_ids)
        answer = checks.check_string(request.answer, "answer", limits.ANSWER_CHARACTERS)
        entry, revision = await self._catalog.merge(
            checks.collection_of(request),
            [keep, *others],
            answer if request.HasField("answer") else None,
            checks.check_etags(request.if_match),
        )
        return pb.MergeEntriesResponse(entry=_with_etag(entry), revision=revision)

    async def tune_collection(self, request: pb.TuneCollectionRequest) -> pb.TuneCollectionResponse:
        queries = checks.check_each(
            request.queries,
            "queries",
            lambda query, field: checks.check_query(wire.read(LabelledQuery, query), field),
            limits.BATCH_ITEMS,
        )
        report = await self._engine.tuner.tune(checks.collection_of(request), queries)
        return pb.TuneCollectionResponse(**asdict(report))

    async def get_tuning(self, request: pb.GetTuningRequest) -> pb.GetTuningResponse:
        settings = (await self._catalog.describe(name := checks.collection_of(request))).settings
        queries = await self._catalog.kept_queries(name)
        backup = Backup(
            fingerprints=fingerprints(settings), tuning=settings.tuning, queries=queries
        )
        return pb.GetTuningResponse(tuning=backup.model_dump_json())

    async def set_tuning(self, request: pb.SetTuningRequest) -> pb.SetTuningResponse:
        name, backup = (
            checks.collection_of(request),
            await asyncio.to_thread(read_backup, request.tuning),
        )
        head = await self._engine.tuner.restore(name, backup)
        return pb.SetTuningResponse(revision=head.revision)

    async def find_duplicates(self, request: pb.FindDuplicatesRequest) -> pb.FindDuplicatesResponse:
        threshold = request.threshold and checks.check_share(request.threshold, "threshold", 0.5)

        async def find(revision: Revision) -> Any:
            encoder = await self._engine.models.recorded(revision.head.settings.encoder)
            task = tasks.FindDuplicates(revision.name, encoder.graph, threshold or None)
            return await self._engine.pool.call(task)

        groups = await self._engine.indexes.use(
            checks.collection_of(request), request.min_revision, find
        )
        return await asyncio.to_thread(pb.FindDuplicatesResponse, groups=map(asdict, groups))

    async def _collection(self, head: Head) -> pb.Collection:
        settings, switch = head.settings, await self._engine.switcher.progress(head)
        return wire.write_collection(
            name=head.name,
            language=settings.language,
            encoder=settings.encoder.name,
            pair_model=settings.pair_model.name if settings.pair_model else "",
            entry_count=head.entry_count,
            revision=head.revision,
            precision=settings.precision,
            terms=settings.terms,
            synonyms=settings.synonyms,
            stop_words=settings.stop_words,
            search_answers=settings.search_answers,
            log_queries=settings.log_queries,
            feedback_count=head.feedback_count,
            tuned=settings.tuning is not None,
            switch=switch and asdict(switch),
        )


def _ids(request: pb.GetEntriesRequest | pb.DeleteEntriesRequest) -> list[str]:
    return checks.check_each(request.ids, "ids", checks.check_id, limits.BATCH_ITEMS)


def _where(request: pb.ListEntriesRequest | pb.DeleteEntriesRequest) -> dict[str, Any]:
    return checks.check_where(wire.read_struct(request.where))


def _entries(request: pb.UpsertEntriesRequest) -> list[Entry]:
    entries = checks.check_each(
        request.entries, "entries", lambda entry, _: wire.read(Entry, entry), limits.BATCH_ITEMS
    )
    return checks.check_entries(entries)


def _with_etag(entry: Entry) -> pb.Entry:
    message = wire.write_entry(entry)
    message.etag = entry.etag
    return message


def _settings(given: pb.Collection, names: Iterable[str]) -> dict[str, Any]:
    """An unset field is None, which stands for its default."""
    fields = asdict(wire.read_collection(given))
    values = {name: fields[name] or None for name in names}
    if "search_answers" in values and given.HasField("search_answers"):
        values["search_answers"] = given.search_answers
    values |= checks.check_settings(values)
    return {"tuning" if name == "tuned" else name: value for name, value in values.items()}
