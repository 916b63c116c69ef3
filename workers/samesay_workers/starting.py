"""Starts a pool on the CPU, or with a process for each GPU."""

import asyncio
import logging
import math
import os
import socket
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from importlib.metadata import distributions
from pathlib import Path
from typing import Literal

from samesay_models.errors import DeviceError
from samesay_workers import tasks
from samesay_workers.errors import WorkerDiedError
from samesay_workers.pool import Pool
from samesay_workers.protocol import DeviceSettings, Work, WorkerSettings
from samesay_workers.remote import Remote, Template

log = logging.getLogger(__name__)

Device = Literal["auto", "cpu", "cuda"]

# On a CPU, larger batches are no cheaper a token, and hold queries up for longer.
_CPU_TOKENS, _CPU_BATCH_COST = 256, 384
_GPU_TOKENS, _GPU_BATCH_COST = 16_384, 4_096
_MOST_DEFAULT_WORKERS = 32


@asynccontextmanager
async def open_pool(
    device: Device | Sequence[int | None] = "auto",
    size: int | None = None,
    cache_bytes: int = 0,
    redis: str = "",
    template: Template | None = None,
) -> AsyncIterator[Pool]:
    """A pool with one worker a core, unless `size` says otherwise. Workers split `cache_bytes`.

    `device` may also list the devices: a GPU's number, or None for the CPU provider.
    """
    async with AsyncExitStack() as stack:
        template = template or Template()
        stack.callback(template.stop)
        gpus = range(await _count_gpus(device, template)) if isinstance(device, str) else device
        size = size or _default_size()
        devices = []
        for gpu in gpus[:size]:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="samesay-"))
            devices.append(_DeviceProcess(template, gpu, str(Path(folder, "device"))))
            stack.callback(asyncio.create_task(devices[-1].keep()).cancel)
        addresses = [own.address for own in devices] or [""]
        tokens, budget = (_GPU_TOKENS, _GPU_BATCH_COST) if gpus else (_CPU_TOKENS, _CPU_BATCH_COST)
        settings = [
            WorkerSettings(tokens, cache_bytes // size, redis, addresses[number % len(addresses)])
            for number in range(size)
        ]
        pool = Pool(template, settings, budget)
        pool.on_hang = [own.kill for own in devices]  # the worker may wait for one
        stack.push_async_callback(pool.close)
        yield pool


class _DeviceProcess:
    def __init__(self, template: Template, gpu: int | None, address: str) -> None:
        self.address = address
        self._template, self._gpu = template, gpu
        self._remote: Remote | None = None
        # It outlives each process, so a worker's connection waits for the next one.
        self._listener = socket.create_server(address, family=socket.AF_UNIX, backlog=1_024)

    async def keep(self) -> None:
        with self._listener:
            while True:
                with suppress(OSError, WorkerDiedError):
                    self._remote = await self._template.fork(
                        DeviceSettings(self._gpu), [self._listener]
                    )
                    await self._remote.ended.wait()
                log.warning("The process of GPU %s has died; starting another", self._gpu)
                await asyncio.sleep(0.1)

    def kill(self) -> None:
        if self._remote:
            self._remote.kill()


async def _count_gpus(device: str, template: Template) -> int:
    if device == "cpu" or (device == "auto" and not any(distributions(name="onnxruntime-gpu"))):
        return 0
    probe = await template.fork(WorkerSettings(_GPU_TOKENS))
    try:
        probe.send(Work(tasks.CountGpus(), [None]))
        (reply,) = (await probe.receive()).outputs
    except WorkerDiedError:
        reply = "ONNX Runtime crashed while loading it"
    finally:
        probe.kill()
    if isinstance(reply, int):
        return reply
    if device == "cuda":
        raise DeviceError(f"device is cuda, but CUDA can't be used: {reply}")
    log.warning("Using the CPU, since CUDA can't be used: %s", reply)
    return 0


def _default_size() -> int:
    return min(
        os.process_cpu_count() or 1, cpu_quota() or _MOST_DEFAULT_WORKERS, _MOST_DEFAULT_WORKERS
    )


def cpu_quota(cgroup: Path = Path("/sys/fs/cgroup")) -> int | None:
    """A container's limit in whole cores, from version 2 or version 1 of cgroups."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):  # no limit is "max" in one, and -1 in the other
            quota, period = map(int, " ".join((cgroup / n).read_text() for n in names).split())
            if quota > 0:
                return math.ceil(quota / period)
    return None
