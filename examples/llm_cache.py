"""A cache in front of a language model: a question that was asked in other words costs no call.

It suits questions that stand alone. One whose answer depends on the conversation, the user or the
time of day must go straight to the model.
"""

import contextlib
import hashlib
import logging
import time

import samesay

log = logging.getLogger(__name__)

# Matching is fitted to help desks, and lets some near twins through.
# So a match also needs nearly the same vector by a second encoder.
LEAST_COSINE = 0.95


class AnswerCache:
    def __init__(self, client, ask_model, name="answers", lifetime=24 * 3600):
        """`ask_model(tenant, question)` returns text. `lifetime` is in seconds."""
        with contextlib.suppress(samesay.AlreadyExistsError):
            client.create_collection(name, precision=0.99, search_answers=False)
        self._client, self._answers = client, client.collection(name)
        self._ask_model, self._lifetime = ask_model, lifetime

    def answer(self, tenant: str, question: str) -> str:
        now = time.time()
        fresh = {"tenant": str(tenant), "created": {"$gte": now - self._lifetime}}
        try:
            result = self._answers.match(question, top_k=1, where=fresh)
            if result.decision == "match" and self._says_the_same(question, result.hits[0].text):
                return result.hits[0].answer
        except samesay.Error as error:  # such as too long a question, or a server that is down
            log.warning("The cache was not asked: %s", error)
            return self._ask_model(tenant, question)
        answer = self._ask_model(tenant, question)
        entry = {
            "id": hashlib.sha256(repr((str(tenant), question)).encode()).hexdigest(),
            "text": question,
            "answer": answer,
            "metadata": {"tenant": str(tenant), "created": now},
        }
        try:
            self._answers.upsert([entry])
        except samesay.Error as error:
            log.warning("An answer was not cached: %s", error)
        return answer

    def expire(self) -> int:
        """Deletes the entries that are too old to be used, and returns how many."""
        return self._answers.delete(where={"created": {"$lt": time.time() - self._lifetime}})

    def _says_the_same(self, question, stored):
        (pair,) = self._client.score_pairs([(question, stored)])
        # Texts that differ only past what the encoder reads would look the same.
        return question == stored or (pair.score >= LEAST_COSINE and not pair.truncated)
