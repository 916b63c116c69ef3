import asyncio
import logging
import os
import signal
import stat
import subprocess
import sys

import psutil
import pytest

import samesay
import samesay_server
from samesay_server.runtime.folder import DataFolder
from support.servers import wait_until


@pytest.fixture
def models(tiny):
    return {"embedding": tiny["encoder"]}


@pytest.mark.parametrize("folder_name", ["my data?#%41 数据", "long" * 40])
def test_programs_share_one_engine_which_stops_with_the_last(tmp_path, models, folder_name):
    folder = DataFolder(tmp_path / folder_name)
    first = samesay_server.open(folder.path, workers=1, models=models)
    first.create_collection("c").upsert([{"id": "a", "text": "my card"}])
    with samesay_server.open(folder.path) as second:
        first.close()
        assert isinstance(second, samesay.Client)
        assert second.collection("c").match("card").hits[0].id == "a"
        assert stat.S_IMODE(folder.socket.parent.stat().st_mode) == 0o700
        assert folder.socket.is_socket()
    assert not folder.is_held()
    assert (folder.path / "samesay.db").is_file()


def test_open_attaches_to_a_running_server_and_leaves_it_running(server, faq):
    with samesay_server.open(server.data) as client:
        assert client.collection("sample").match("lost card") == faq.match("lost card")
    assert faq.count() == 20


def test_a_script_needs_no_main_guard_and_its_death_stops_the_engine(tmp_path, models):
    (tmp_path / "numpy.py").write_text("raise SystemExit('the working folder was imported')")
    (tmp_path / "script.py").write_text(
        "import os, sys, samesay_server\n"
        f"faq = samesay_server.open('data', models={{'embedding': '{models['embedding']}'}})"
        ".create_collection('c')\n"
        "heavy = {'numpy', 'onnxruntime', 'faiss', 'sqlalchemy', 'torch'} & set(sys.modules)\n"
        "print(faq.match('card').decision, heavy, flush=True)\n"
        "os.kill(os.getpid(), 9)\n"
    )
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == "none set()\n", done.stderr
    assert wait_until(lambda: not DataFolder(tmp_path / "data").is_held(), 30)


def test_a_failed_start_raises_its_cause(tmp_path, tiny):
    with pytest.raises(samesay.Error, match="'bert' is an encoder"):
        samesay_server.open(tmp_path, models={"bert": tiny["encoder"]})
    assert not DataFolder(tmp_path).is_leased()


def test_threads_and_asyncio_may_open_at_once_and_the_host_is_left_alone(tmp_path, models):
    def state():
        handlers = [
            signal.getsignal(own) for own in (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD)
        ]
        return handlers, dict(os.environ), logging.root.handlers[:], logging.root.level

    def use(name):
        with samesay_server.open(tmp_path, workers=1, models=models) as client:
            return client.create_collection(name).count()

    async def as_in_a_notebook():
        with samesay_server.open(tmp_path, workers=1, models=models) as client:
            counts = await asyncio.gather(*(asyncio.to_thread(use, name) for name in "abc"))
            async with samesay.AsyncClient(client.address) as other:
                return counts, len(await other.list_collections())

    before = state()
    assert asyncio.run(as_in_a_notebook()) == ([0, 0, 0], 3)
    assert state() == before


@pytest.mark.slow
def test_an_engine_that_was_killed_is_started_again(tmp_path, models):
    with samesay_server.open(tmp_path, workers=1, models=models) as client:
        faq = client.create_collection("c")
        faq.upsert([{"id": "a", "text": "my card"}])
        (engine,) = [
            p for p in psutil.Process().children() if str(tmp_path) in " ".join(p.cmdline())
        ]
        engine.kill()
        assert faq.match("card").hits[0].id == "a"
    assert not DataFolder(tmp_path).is_held()
