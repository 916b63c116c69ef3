"""The SOTM paper's stack, as its authors would run it: jieba, rank-bm25 and transformers."""

import json
import logging
import multiprocessing
import os
import sys
import time
import unicodedata

PAIR_MODEL = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
CANDIDATES = 10
WARM_UP = 5


class PaperStack:
    def __init__(self, entries, threads):
        import jieba
        import torch
        import transformers
        from rank_bm25 import BM25Okapi

        jieba.setLogLevel(logging.WARNING)
        transformers.logging.disable_progress_bar()
        torch.set_num_threads(threads)
        torch.set_grad_enabled(False)
        self._cut = jieba.lcut
        self._texts = [_clean(text) for text in entries]
        self._bm25 = BM25Okapi([self._words(text) for text in self._texts], k1=2, b=0.75)
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(PAIR_MODEL)
        self._model = transformers.AutoModelForSequenceClassification.from_pretrained(PAIR_MODEL)

    def best(self, query):
        query = _clean(query)
        scores = self._bm25.get_scores(self._words(query))
        rows = (-scores).argpartition(CANDIDATES)[:CANDIDATES]
        inputs = self._tokenizer(
            [query] * len(rows),
            [self._texts[row] for row in rows],
            padding=True,
            truncation=True,
            return_tensors="pt",
        )
        return int(rows[int(self._model(**inputs).logits.argmax())])

    def _words(self, text):
        return [word for word in self._cut(text) if word.isalnum()]


def _clean(text):
    return unicodedata.normalize("NFKC", text).lower()


def _work(entries, texts, threads, ready, turn, results):
    stack = PaperStack(entries, threads)
    for text in entries[:WARM_UP]:
        stack.best(text)
    ready.wait()
    while True:
        with turn.get_lock():
            number = turn.value
            turn.value += 1
        if number >= len(texts):
            return
        results.put((number, stack.best(texts[number])))


def run(entries, texts, processes, threads):
    """Each text's best entry, and the rate. There is no network between it and its caller."""
    context = multiprocessing.get_context("spawn")
    ready, turn, results = context.Barrier(processes + 1), context.Value("i"), context.Queue()
    arguments = (entries, texts, threads, ready, turn, results)
    workers = [context.Process(target=_work, args=arguments) for _ in range(processes)]
    for worker in workers:
        worker.start()
    ready.wait(timeout=900)
    start = time.perf_counter()
    found = dict(results.get(timeout=60) for _ in texts)
    seconds = time.perf_counter() - start
    for worker in workers:
        worker.join()
    return {"per_second": len(texts) / seconds, "found": [found[n] for n in range(len(texts))]}


if __name__ == "__main__":
    job, cores = json.load(sys.stdin), os.cpu_count()
    runs = [run(job["entries"], job["queries"], *layout) for layout in {(1, cores), (cores, 1)}]
    print(json.dumps(max(runs, key=lambda own: own["per_second"])))
