"""infinity's own command, with the thread settings that it has no options for.

Each line of input sets them and the batch size, so that trying another takes no restart.
"""

import functools
import json
import os
import sys
import threading

import onnxruntime
from infinity_emb.cli import cli
from infinity_emb.inference.batch_handler import BatchHandler

OPENVINO = "OpenVINOExecutionProvider"
SETTINGS, HANDLERS = {}, []
plain_run, plain_spawn = onnxruntime.InferenceSession.run, BatchHandler.spawn


@functools.cache
def session_with(file, threads, spins):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", str(int(spins)))
    return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])


@functools.cache
def openvino_session_with(file, threads):
    provider = OPENVINO, {"num_of_threads": str(threads)}
    return onnxruntime.InferenceSession(file, providers=[provider])


def run(session, *arguments):
    if OPENVINO not in session.get_providers():
        session = session_with(session._model_path, SETTINGS["threads"], SETTINGS["spins"])
    elif SETTINGS["threads"] < os.process_cpu_count():
        session = openvino_session_with(session._model_path, SETTINGS["threads"])
    return plain_run(session, *arguments)


def spawn(handler):
    HANDLERS.append(handler)
    return plain_spawn(handler)


def follow_settings(replies):
    for line in sys.stdin:
        SETTINGS.update(json.loads(line))
        HANDLERS[0].max_batch_size = SETTINGS["batch"]
        print(file=replies, flush=True)
    os._exit(0)  # the benchmark has gone


if __name__ == "__main__":
    onnxruntime.InferenceSession.run, BatchHandler.spawn = run, spawn
    threading.Thread(target=follow_settings, args=[sys.stdout], daemon=True).start()
    sys.stdout = sys.stderr
    cli()
