"use strict";

const MEANINGS = {
  match: "The first entry says the same.",
  unsure: "One of these may be right.",
  none: "No entry says the same.",
};
const element = (id) => document.getElementById(id);
let latest = 0;

async function call(method, request) {
  const headers = { "content-type": "application/json" };
  const key = element("key").value.trim();
  if (key) headers.authorization = `Bearer ${key}`;
  const body = JSON.stringify(request);
  const response = await fetch(`samesay.v1.${method}`, { method: "POST", headers, body });
  if (response.status === 401) element("key-form").hidden = false;
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.message);
  return reply;
}

async function listCollections() {
  const { collections } = await call("IndexService/ListCollections", {});
  const options = collections.map((own) => new Option(`${own.name} (${own.entryCount})`, own.name));
  element("collection").replaceChildren(...options);
  if (!options.length) throw new Error("There are no collections yet. Run samesay import.");
}

async function match() {
  const turn = ++latest;
  const request = { collection: element("collection").value, text: element("text").value, topK: 3 };
  const { result } = await call("MatchService/Match", request);
  if (turn !== latest) return;
  const decision = result.decision.replace("DECISION_", "").toLowerCase();
  Object.assign(element("decision"), { textContent: decision, className: decision });
  element("meaning").textContent = MEANINGS[decision];
  element("hits").replaceChildren(...result.hits.map(hitItem));
  element("result").hidden = false;
}

// Only ever textContent, so that an entry's text is never markup.
function hitItem(hit) {
  const item = element("hit").content.cloneNode(true);
  const texts = {
    score: hit.score.toFixed(2),
    text: hit.text,
    id: hit.id,
    phrasing: hit.phrasing === hit.text ? "" : `Closest wording: ${hit.phrasing}`,
    answer: hit.answer,
    reasons: hit.reasons.join("; "),
  };
  for (const [name, text] of Object.entries(texts)) {
    item.querySelector(`.${name}`).textContent = text;
  }
  return item;
}

function showingErrors(action) {
  return (event) => {
    event?.preventDefault();
    element("error").textContent = "";
    action().catch((error) => {
      element("result").hidden = true;
      element("error").textContent = error.message;
    });
  };
}

element("key-form").addEventListener("submit", showingErrors(listCollections));
element("ask-form").addEventListener("submit", showingErrors(match));
showingErrors(listCollections)();
