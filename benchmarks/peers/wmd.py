"""gensim's Word Mover's Distance, on texts that are already cut into words."""

import json
import sys
import time

import numpy as np
from gensim.models import KeyedVectors
from threadpoolctl import threadpool_limits


def run(words, file, requests, passes):
    """The scores, and the seconds of the best pass."""
    table = np.load(file)
    vectors = KeyedVectors(table.shape[1])
    vectors.add_vectors(words, table)
    vectors.wmdistance(words[:1], words[-2:])  # loads POT
    seconds = []
    with threadpool_limits(1):
        for _ in range(passes):
            start = time.perf_counter()
            scores = [
                [-float(vectors.wmdistance(a, b)) if a and b else -2 for a, b in pairs]
                for pairs in requests
            ]
            seconds.append(time.perf_counter() - start)
    return {"scores": scores, "seconds": min(seconds)}


if __name__ == "__main__":
    print(json.dumps(run(**json.load(sys.stdin))))
