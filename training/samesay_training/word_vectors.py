"""The SSF paper's word vectors: skip-gram with hierarchical softmax."""

import gzip
import logging
import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from samesay_export.errors import ExportError
from samesay_methods.fusion import Vectors
from samesay_methods.glossary import Glossary
from samesay_methods.word_weights import written_words
from samesay_training.skip_gram import Corpus, train_skip_gram

log = logging.getLogger(__name__)


def train_word_vectors(
    lines: Iterable[str], out: Path, dimensions: int, min_count: int, epochs: int
) -> int:
    """Writes a word2vec file, and returns its number of words."""
    if out.exists():
        raise ExportError(f"{out} already exists; give a new file")
    glossary = Glossary()
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".train-") as scratch:
        log.info("Segmenting the corpus")
        corpus = Corpus.of((written_words(glossary.read(line)) for line in lines), min_count)
        if len(corpus.words) < 2:
            raise ExportError(
                f"the corpus needs two or more words that each come {min_count} times"
            )
        threads = os.process_cpu_count() or 1
        vectors = train_skip_gram(corpus, dimensions, epochs, seed=0, threads=threads)
        write_word2vec(file := Path(scratch, out.name), corpus.words, vectors)
        file.rename(out)
    return len(corpus.words)


def write_word2vec(file: Path, words: Sequence[str], vectors: Vectors) -> None:
    """Binary if the name has .bin, and gzipped if it ends in .gz."""
    is_binary = ".bin" in file.suffixes
    with gzip.open(file, "wb") if file.suffix == ".gz" else file.open("wb") as stream:
        stream.write(b"%d %d\n" % vectors.shape)
        for word, vector in zip(words, vectors.astype("<f4"), strict=True):
            values = vector.tobytes() if is_binary else " ".join(map(str, vector)).encode()
            stream.write(b"%s %s\n" % (word.encode(), values))
