"""Loads infinity, alone or with bm25s and FAISS. The glue runs in the caller, with no hop to it."""

import asyncio
import base64
import json
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import aiohttp
import numpy as np
import uvloop

from samesay_cli.load import Load, run_load

CANDIDATES = 10


class Stack:
    def __init__(self, session, job):
        self._session, self._job = session, job

    async def embed(self, texts):
        body = {"model": "model", "input": texts, "encoding_format": "base64"}
        async with self._session.post(f"{self._job['encoder']}/embeddings", json=body) as reply:
            data = (await reply.json())["data"]
        return np.array([np.frombuffer(base64.b64decode(d["embedding"]), "f4") for d in data])

    async def rerank(self, query, texts):
        body = {"model": "model", "query": query, "documents": texts, "raw_scores": True}
        async with self._session.post(f"{self._job['reranker']}/rerank", json=body) as reply:
            return max((await reply.json())["results"], key=lambda r: r["relevance_score"])["index"]

    async def index(self, entries):
        import faiss

        from peers.lexical import Lexical

        faiss.omp_set_num_threads(1)
        self._entries, self._lexical = entries, Lexical(entries, self._job["language"])
        if not (file := Path(self._job["vectors"])).exists():
            parts = (self.embed(entries[n : n + 500]) for n in range(0, len(entries), 500))
            np.save(file, np.concatenate(await asyncio.gather(*parts)))
        vectors = np.load(file)
        self._vectors = faiss.IndexFlatIP(vectors.shape[1])
        self._vectors.add(vectors)

    async def match(self, text, rerank):
        """Reciprocal rank fusion of the two top tens."""
        nearest = self._vectors.search(await self.embed([text]), CANDIDATES)[1][0]
        fused = Counter()
        for rows in (nearest, self._lexical.best([text])[0]):
            fused.update({int(row): 1 / (60 + rank) for rank, row in enumerate(rows)})
        rows = [row for row, _ in fused.most_common(CANDIDATES)]
        return rows[await self.rerank(text, [self._entries[row] for row in rows]) if rerank else 0]


async def measure(stack, texts, call, clients, calls, first):
    found, texts = {}, texts[first:]

    async def send(number):
        if call == "embed":
            await stack.embed([texts[number]])
        elif call == "pairs":
            await stack.rerank(texts[10 * number], texts[10 * number : 10 * number + 10])
        else:
            found[number] = await stack.match(texts[number], rerank=call == "rerank")

    await asyncio.gather(*(send(-number) for number in range(2, 4)))  # warms up
    summary = await run_load(send, Load(clients, calls=calls))
    return asdict(summary) | {"found": [found[n] for n in range(calls) if n in found]}


async def main(job):
    async with aiohttp.ClientSession() as session:
        stack = Stack(session, job)
        if "entries" in job:
            await stack.index(job["entries"])
        return [await measure(stack, job["queries"], *run) for run in job["runs"]]


if __name__ == "__main__":
    print(json.dumps(uvloop.run(main(json.load(sys.stdin)))))
