// Calls the server's public API, and says in people's words why a call failed.
import { t } from "./words.js";

const QUICK_SECONDS = 20;
const LONG_SECONDS = {
  CreateCollection: 600, // the first one may have to download its model
  FindUnanswered: 300,
  FindDuplicates: 900,
  PreviewSheet: 300,
  DownloadSheet: 300,
  ImportSheet: 3600,
};
const READS = /^(Get|List|Find|Match|Preview|Download)/;
const STALE = /^(entry|the preview) /; // a missing model has the same code
const KEY = "samesay-key";
const revisions = new Map();

/** `message` says what happened and what to do. `detail` is the server's own words. */
export class Failure extends Error {
  constructor(code, detail = "", mayHaveSaved = false) {
    super([t.failures[code] ?? t.failures.internal, mayHaveSaved ? t.mayHaveSaved : ""].join(" "));
    this.code = code;
    this.detail = ["unauthenticated", "changed"].includes(code) ? "" : detail;
  }
}

/** The key lasts as long as the tab. */
export const key = {
  get: () => sessionStorage.getItem(KEY) ?? "",
  set: (value) => sessionStorage.setItem(KEY, value),
};

/** The last revision that this page wrote, so that any replica answers from it or a later one. */
export const lastWritten = (collection) => revisions.get(collection) ?? "0";

/** Calls a method such as "Match/Match". */
export async function call(path, request = {}) {
  const [service, method] = path.split("/");
  const isWrite = !READS.test(method);
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), 1000 * (LONG_SECONDS[method] ?? QUICK_SECONDS));
  const options = { method: "POST", headers: headers(), body: JSON.stringify(request) };
  let response, body;
  try {
    const url = `samesay.v1.${service}Service/${method}`;
    response = await fetch(url, { ...options, signal: stop.signal });
    body = await response.text();
  } catch {
    throw new Failure(stop.signal.aborted ? "timeout" : "unreachable", "", isWrite);
  } finally {
    clearTimeout(timer);
  }
  const reply = parsed(body);
  if (!reply || (!response.ok && !reply.code)) {
    // Not the server's own reply, but that of a proxy in front of it.
    const code = response.status === 413 ? "too_large" : "gateway";
    throw new Failure(code, `HTTP ${response.status}`, isWrite && code === "gateway");
  }
  if (!response.ok) {
    const isStale = reply.code === "failed_precondition" && STALE.test(reply.message);
    throw new Failure(isStale ? "changed" : reply.code, reply.message);
  }
  if (isWrite && reply.revision) revisions.set(request.collection, reply.revision);
  return reply;
}

function headers() {
  const all = new Headers({ "content-type": "application/json" });
  try {
    if (key.get()) all.set("authorization", `Bearer ${key.get()}`);
  } catch {
    throw new Failure("unauthenticated"); // no header can hold it, so it is no key
  }
  return all;
}

function parsed(body) {
  try {
    return JSON.parse(body);
  } catch {
    return null;
  }
}
