"""Previews, imports and downloads spreadsheets. Workers read and write them."""

import asyncio
import pickle
from typing import Any, Literal, NamedTuple

import grpc

from samesay.errors import (
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    ResourceExhaustedError,
    error_for,
)
from samesay_server.collections.catalog import Catalog
from samesay_workers import tasks
from samesay_workers.errors import NoWorkerError, WorkerError
from samesay_workers.pool import Pool
from samesay_workers.revisions import Revision

_JOBS_AT_ONCE = 2  # each may take a gigabyte


class Imported(NamedTuple):
    revision: int
    added_count: int
    changed_count: int
    deleted_count: int


class Sheets:
    def __init__(self, pool: Pool, catalog: Catalog) -> None:
        self._pool, self._catalog = pool, catalog
        self._turns = asyncio.Semaphore(_JOBS_AT_ONCE)

    async def preview(self, name: str, task: tasks.ReadSheet) -> dict[str, Any]:
        plan, _ = await self._plan(name, task)
        return plan.preview

    async def import_(
        self, name: str, task: tasks.ReadSheet, token: str, accept_loss: bool, language: str | None
    ) -> Imported:
        """With no `language`, a new collection is not made."""
        (preview, writes), revision = await self._plan(name, task._replace(wants_writes=True))
        if problem := preview.get("problem"):
            raise InvalidArgumentError(problem["message"])
        if preview["preview_token"] != token:
            raise FailedPreconditionError(
                f"the preview is not of this upload and of {name!r} as it is now, so nothing was "
                "imported; preview it again"
            )
        if preview["is_heavy_loss"] and not accept_loss:
            raise InvalidArgumentError(
                f"over a fifth of the entries of {name!r} would be lost; check that it is the "
                "right file, and then set accept_loss"
            )
        if not revision:
            if language is None:
                raise NotFoundError(f"there is no collection {name!r}; call CreateCollection first")
            revision = (await self._catalog.create(name, language, "", {})).revision
        # Shielded: a caller who hangs up would never hear that only a part was written.
        revision = await asyncio.shield(self._write(name, writes)) or revision
        return Imported(
            revision, *(preview[own]["count"] for own in ("added", "changed", "deleted"))
        )

    async def download(self, name: str, sheet_format: Literal["xlsx", "csv"]) -> bytes:
        async def write(revision: Revision) -> bytes:
            content: bytes = await self._run(tasks.WriteSheet(revision.name, sheet_format))
            return content

        return await self._catalog.on_latest(name, write)

    async def _plan(self, name: str, task: tasks.ReadSheet) -> tuple[tasks.SheetPlan, int]:
        """Also gives the revision that the plan starts from, which is 0 for a new collection."""

        async def read(revision: Revision | None) -> tuple[tasks.SheetPlan, int]:
            try:
                plan = await self._run(task._replace(revision=revision.name if revision else None))
            except NoWorkerError:
                raise
            except ResourceExhaustedError as error:
                plan = _refusal(str(error))
            except WorkerError:  # the reader's native code ends its process at the memory limit
                plan = _refusal(
                    f"{task.name} is damaged, or its cells cover too large an area; copy its table "
                    "to a new file"
                )
            return plan, revision.head.revision if revision else 0

        try:
            return await self._catalog.on_latest(name, read)
        except NotFoundError:
            return await read(None)

    async def _run(self, task: tasks.ReadSheet | tasks.WriteSheet) -> Any:
        async with self._turns:
            return (await self._pool.run_in_background(task, [None]))[0]

    async def _write(self, name: str, writes: list[bytes]) -> int:
        """Each write holds only if its entries are still as they were previewed."""
        revision = done = 0
        for packed in writes:
            entries, etags = await asyncio.to_thread(pickle.loads, packed)
            try:
                if entries:
                    revision = await self._catalog.upsert(name, entries, etags)
                else:
                    revision, _ = await self._catalog.delete(name, list(etags), etags)
            except (Error, WorkerError) as error:
                if not done:
                    raise
                raise _stopped_part_way(done, error) from error
            done += len(etags)
        return revision


def _refusal(message: str) -> tasks.SheetPlan:
    return tasks.SheetPlan({"problem": {"message": message}}, [])


def _stopped_part_way(done: int, cause: Exception) -> Error:
    return error_for(
        grpc.StatusCode.ABORTED,
        f"the import stopped after {done:,} of its changes, which stand; preview it again to make "
        f"the rest. The next write failed: {cause}",
    )
