import json

import pytest

from support.servers import run_command


@pytest.fixture
def run(server, tmp_path):
    def run(*arguments, status=0):
        env = {"SAMESAY_SERVER": server.address}
        done = run_command(*arguments, "--json", status=status, env=env, cwd=tmp_path)
        return done.stderr if status else [json.loads(line) for line in done.stdout.splitlines()]

    return run
