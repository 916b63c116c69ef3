"""The template process: `python -m samesay_workers.template SOCKET`.

It loads what is large and never changes, and forks every other process, so that all of them share
those pages. It has no threads, no gRPC and no ONNX Runtime session, none of which survive a fork.
"""

# ruff: noqa: E402
import gc

gc.set_threshold(100_000)  # before the imports, since little that they load is garbage

import contextlib
import ctypes
import os
import pickle
import signal
import socket
import sys
import traceback
from typing import Any

from samesay_methods.derived import DerivedFile
from samesay_methods.word_lists import load_word_lists
from samesay_search.versions import code_version
from samesay_workers import device, heap, worker
from samesay_workers.protocol import HEADER, DeviceSettings, Link, WorkerSettings
from samesay_workers.resources import preload

_PR_SET_PDEATHSIG, _PR_SET_NAME = 1, 15


def serve(control: socket.socket) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that the system reaps them
    DerivedFile.may_fork = True
    load_word_lists()
    code_version()
    (size,) = HEADER.unpack(control.recv(HEADER.size, socket.MSG_WAITALL))
    for item in pickle.loads(control.recv(size, socket.MSG_WAITALL)):
        _try_preload(item)
    while descriptors := socket.recv_fds(control, 1, 2)[1]:
        own, *others = (socket.socket(fileno=number) for number in descriptors)
        with contextlib.closing(link := Link(own)), contextlib.suppress(ConnectionError):
            if not isinstance(request := link.receive(), WorkerSettings | DeviceSettings):
                link.send(_try_preload(request))
            else:
                heap.give_back()
                gc.freeze()  # a collection would write to every object, and so copy its page
                if not os.fork():
                    control.close()
                    _be_child(request, link, *others)
        for other in others:
            other.close()


def _try_preload(item: Any) -> bool | Exception:
    try:
        return preload(item)
    except Exception as error:
        return error


def _be_child(settings: WorkerSettings | DeviceSettings, link: Link, *sockets: Any) -> None:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        DerivedFile.may_fork = False
        if isinstance(settings, DeviceSettings):
            _belong_to_parent("samesay-device")
            link.send(os.getpid())
            device.serve(settings, *sockets)
        else:
            _belong_to_parent("samesay-job" if settings.is_background else "samesay-worker")
            link.send(os.getpid())
            worker.serve(settings, link)
    except ConnectionError:
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def _belong_to_parent(name: str) -> None:
    """A hung process would never see its socket close. The name is the one that `top` shows."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
        ctypes.CDLL(None).prctl(_PR_SET_NAME, name.encode())


if __name__ == "__main__":
    _belong_to_parent("samesay-templ")
    serve(socket.socket(fileno=int(sys.argv[1])))
