"""A collection as a LangChain retriever. It needs samesay-client and langchain-core."""

from typing import Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever

import samesay


class SamesayRetriever(BaseRetriever):
    """Gives the entry that matches, a few candidates if unsure, and otherwise nothing."""

    collection: samesay.Collection
    top_k: int = 3
    where: dict[str, Any] | None = None

    def _get_relevant_documents(self, query, *, run_manager):
        result = self.collection.match(query, top_k=self.top_k, where=self.where)
        count = {"match": 1, "unsure": self.top_k, "none": 0}[result.decision]
        return [
            Document(
                f"{hit.text}\n{hit.answer}".strip(),
                id=hit.id,
                metadata=hit.metadata | {"score": hit.score, "decision": result.decision},
            )
            for hit in result.hits[:count]
        ]
