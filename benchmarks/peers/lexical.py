"""bm25s on its fastest backend. As a module, it times a batch of queries, segmenting included."""

import json
import logging
import os
import sys
import time
import unicodedata

import bm25s
import jieba
import Stemmer

jieba.setLogLevel(logging.WARNING)
STEMMER = Stemmer.Stemmer("english")


def clean(text):
    return unicodedata.normalize("NFKC", text).lower()


class Lexical:
    def __init__(self, texts, language):
        self._language = language
        self._index = bm25s.BM25(k1=2, b=0.75, backend="numba")
        self._index.index(self._words(texts), show_progress=False)
        self.best(texts[:20])  # compiles

    def best(self, texts, threads=1):
        return self._index.retrieve(
            self._words(texts), k=10, show_progress=False, n_threads=threads
        )[0]

    def _words(self, texts):
        if self._language == "en":
            options = {"stopwords": None, "return_ids": False, "show_progress": False}
            found = bm25s.tokenize(texts, stemmer=STEMMER, **options)
        else:
            found = [[word for word in jieba.cut(clean(text)) if word.isalnum()] for text in texts]
        return [words or ["?"] for words in found]


if __name__ == "__main__":
    job = json.load(sys.stdin)
    lexical, start = Lexical(job["entries"], job["language"]), time.perf_counter()
    rows = lexical.best(job["queries"], os.cpu_count())
    rate = len(rows) / (time.perf_counter() - start)
    print(json.dumps({"per_second": rate, "found": rows[:, 0].tolist()}))
