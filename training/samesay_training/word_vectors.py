"""The SSF paper's word vectors: skip-gram with hierarchical softmax."""

import logging
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from gensim.models import Word2Vec
from gensim.models.callbacks import CallbackAny2Vec

from samesay_export.errors import ExportError
from samesay_methods.glossary import Glossary
from samesay_methods.word_weights import written_words

log = logging.getLogger(__name__)


class _Progress(CallbackAny2Vec):  # type: ignore[misc]
    def __init__(self) -> None:
        self._done = 0

    def on_epoch_end(self, model: Word2Vec) -> None:
        self._done += 1
        log.info("Epoch %d of %d", self._done, model.epochs)


def train_word_vectors(
    lines: Iterable[str], out: Path, dimensions: int, min_count: int, epochs: int
) -> int:
    """Writes a word2vec file, binary if `out` ends in .bin, and returns its number of words."""
    if out.exists():
        raise ExportError(f"{out} already exists; give a new file")
    glossary = Glossary()
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".train-") as scratch:
        corpus, vectors = Path(scratch, "corpus.txt"), Path(scratch, out.name)
        log.info("Segmenting the corpus")
        with corpus.open("w", encoding="utf-8") as file:
            file.writelines(" ".join(written_words(glossary.read(line))) + "\n" for line in lines)
        model = Word2Vec(
            vector_size=dimensions,
            sg=1,
            hs=1,
            negative=0,
            min_count=min_count,
            epochs=epochs,
            workers=os.cpu_count() or 1,
        )
        model.scan_vocab(corpus_file=str(corpus))
        if sum(count >= min_count for count in model.raw_vocab.values()) < 2:
            raise ExportError(
                f"the corpus needs two or more words that each come {min_count} times"
            )
        model.build_vocab(corpus_file=str(corpus))
        model.train(
            corpus_file=str(corpus),
            total_words=model.corpus_total_words,
            epochs=epochs,
            callbacks=[_Progress()],
        )
        model.wv.save_word2vec_format(str(vectors), binary=".bin" in out.suffixes)
        vectors.rename(out)
    return len(model.wv)
