"""The limits on input. The server enforces them, and the client checks and splits by them."""

MESSAGE_BYTES = 16 * 2**20
RESPONSE_BYTES = 256 * 2**20
BATCH_ITEMS = 10_000
BATCH_HITS = 100_000
TOP_K = 1_000

NAME_CHARACTERS = 64
ID_CHARACTERS = 256
TEXT_CHARACTERS = 8_192
ANSWER_CHARACTERS = 65_536
VARIANTS = 1_000
METADATA_BYTES = 64 * 2**10
METADATA_LEVELS = 8
VARIANTS_BYTES = 2**20
EXACT_INTEGER = 2**53  # metadata numbers travel as doubles

DEFAULT_TOP_K = 5
