"""The process that `samesay_server.open` starts. The cause of a failure goes to standard output."""

import json
import sys

from samesay.errors import Error
from samesay_server.runtime.process import run
from samesay_server.settings import read_settings

if __name__ == "__main__":
    try:
        run(read_settings(**json.loads(sys.argv[1])), embedded=True)
    except Error as error:
        print(error)
        sys.exit(1)
