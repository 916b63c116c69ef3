"""The process that `samesay_server.open` starts. The cause of a failure goes to standard output."""

import json
import sys

from samesay.errors import Error
from samesay_server.runtime.process import run_embedded

if __name__ == "__main__":
    try:
        run_embedded(json.loads(sys.argv[1]))
    except Error as error:
        print(error)
        sys.exit(1)
