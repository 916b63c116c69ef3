"""A web app that embeds the engine. Its worker processes all share one.

samesay import faq.csv --collection faq
uvicorn fastapi_app:app --workers 2
"""

import asyncio
from contextlib import asynccontextmanager

from fastapi import FastAPI, HTTPException, Request

import samesay
import samesay_server


@asynccontextmanager
async def lifespan(_):
    with await asyncio.to_thread(samesay_server.open, "./data") as client:
        yield {"faq": client.collection("faq")}


app = FastAPI(lifespan=lifespan)


@app.get("/answer")
def answer(question: str, request: Request):
    try:
        result = request.state.faq.match(question, top_k=3)
    except samesay.InvalidArgumentError as error:
        raise HTTPException(422, str(error)) from error
    if result.decision == "match":
        return {"answer": result.hits[0].answer}
    return {"did_you_mean": [hit.text for hit in result.hits if result.decision == "unsure"]}
