"""The HTTP client for both servers, and the stack of infinity, bm25s and FAISS.

The stack's glue runs in the caller, with no hop to it. Each line of input is a job.
"""

import asyncio
import base64
import itertools
import json
import sys
from collections import Counter

import aiohttp
import faiss
import numpy as np
import uvloop

from peers.lexical import Lexical
from peers.workloads import Run, measure

CANDIDATES, ENTRIES_A_CALL = 10, 500


class Endpoint:
    """A model on one or more servers. A call goes to the one with the fewest in flight."""

    def __init__(self, session, model, urls):
        self._session, self._model, self._in_flight = session, model, dict.fromkeys(urls, 0)

    async def _post(self, path, **body):
        url = min(self._in_flight, key=self._in_flight.get)
        self._in_flight[url] += 1
        async with self._session.post(url + path, json={"model": self._model, **body}) as reply:
            result = await reply.json()
        self._in_flight[url] -= 1
        return result

    async def embed(self, texts):
        reply = await self._post("/v1/embeddings", input=texts, encoding_format="base64")
        vectors = (base64.b64decode(item["embedding"]) for item in reply["data"])
        return np.array([np.frombuffer(vector, "f4") for vector in vectors])

    async def score(self, query, texts):
        results = (await self._post("/v1/rerank", query=query, documents=texts))["results"]
        return [own["relevance_score"] for own in sorted(results, key=lambda own: own["index"])]


class Stack:
    def __init__(self, entries, queries, language):
        self.entries, self.queries, self.language = entries, queries, language

    async def index(self, encoder):
        faiss.omp_set_num_threads(1)
        parts = itertools.batched(self.entries, ENTRIES_A_CALL, strict=False)
        self._stored = np.concatenate(await asyncio.gather(*map(encoder.embed, parts)))
        self._vectors = faiss.IndexFlatIP(self._stored.shape[1])
        self._vectors.add(self._stored)
        self._lexical = Lexical(self.entries, self.language)

    def fuse(self, texts, vectors):
        """Reciprocal rank fusion of the two top tens."""
        fused = Counter()
        for rows in (self._vectors.search(vectors, CANDIDATES)[1], self._lexical.best(texts)):
            fused.update({int(row): 1 / (60 + rank) for rank, row in enumerate(rows[0])})
        return [row for row, _ in fused.most_common(CANDIDATES)]

    async def outputs(self, encoder=None, reranker=None):
        """Some vectors or scores, by which engines can be checked against each other."""
        if encoder:
            return (await encoder.embed(self.queries[:32])).tolist()
        return await reranker.score(self.queries[0], self.queries[:1] + self.entries[:31])

    async def load(self, run, encoder=None, reranker=None):
        async def action(number, texts, documents):
            match run.call:
                case "embed":
                    return await encoder.embed(texts)
                case "pairs":
                    return await reranker.score(texts[0], documents)
                case "glue":
                    return self.fuse(texts, self._stored[:1])
            rows = self.fuse(texts, await encoder.embed(texts))
            if not reranker:
                return rows[0]
            return rows[np.argmax(await reranker.score(texts[0], [self.entries[n] for n in rows]))]

        run = Run(*run)
        return await measure(run, self.queries, self.entries, action)


async def perform(stack, action, endpoints, **options):
    async with aiohttp.ClientSession(raise_for_status=True) as session:
        named = {kind: Endpoint(session, *own) for kind, own in endpoints.items()}
        return await getattr(stack, action)(**named, **options)


if __name__ == "__main__":
    for job in map(json.loads, sys.stdin):
        if "entries" in job:
            stack, result = Stack(**job), None
        else:
            result = uvloop.run(perform(stack, **job))
        print(json.dumps(result), flush=True)
