"""A role is a name that stands for a built-in model, unless the operator registers it."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # the command reads this module, and should not wait for NumPy
    from samesay_models.bundle import Kind


class Role(NamedTuple):
    kind: Kind
    source: str  # the exporter pins it to a commit; empty where users must bring their own


ROLES = {
    "embedding": Role("encoder", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"),
    "embedding-multilingual": Role("encoder", "ibm-granite/granite-embedding-107m-multilingual"),
    "embedding-en": Role("encoder", "sentence-transformers/all-MiniLM-L6-v2"),
    "bert": Role("pair", "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"),
    "relstm": Role("pair", ""),
}
ENCODER_ROLES = {"multilingual": "embedding-multilingual", "en": "embedding-en"}
"""By a collection's language."""
