"""`python -m samesay_export SOURCE OUT PRECISION FINGERPRINT`: how the server exports.

FINGERPRINT picks a revision of a model on the hub, and may be empty.
Progress goes to standard error, and the cause of a failure to standard output.
"""

import logging
import signal
import sys
from pathlib import Path
from typing import cast

from samesay_export.errors import ExportError
from samesay_export.export import export
from samesay_models.bundle import Precision

if __name__ == "__main__":
    source, out, precision, fingerprint = sys.argv[1:]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that scratch files are removed
    logging.basicConfig(format="samesay: %(message)s")
    logging.getLogger("samesay_export").setLevel(logging.INFO)
    try:
        export(source, Path(out), cast(Precision, precision), fingerprint)
    except (ExportError, OSError) as error:
        print(error)
        sys.exit(1)
