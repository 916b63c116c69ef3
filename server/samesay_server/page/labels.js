// Stores what a person says of a question, in a way that can be undone.
import { call } from "./api.js";
import { button, load, toast } from "./status.js";
import { h, hideItem, written } from "./dom.js";
import { deleteEntry, editEntry } from "./editor.js";
import { pickEntry } from "./picker.js";
import { t } from "./words.js";

const LABELS_SHOWN = 100;

/** `verdict` is "RIGHT", "WRONG" or "NONE". Returns what was done: its `words`, and its `undo`. */
export async function label(faq, text, verdict, entry) {
  const feedback = { text, verdict: `VERDICT_${verdict}`, entryId: entry?.id };
  const before = await listLabels(faq);
  const { ids } = await addLabels(faq, [feedback]);
  // The server alone knows which labels this one contradicts, and so has replaced.
  const kept = new Set((await listLabels(faq)).map((own) => own.id));
  const replaced = before.filter((own) => !kept.has(own.id) || ids.includes(own.id));
  const undo = () => replaceLabels(faq, ids, replaced);
  return { words: t.labelled[feedback.verdict](entry?.text), undo };
}

/** For before a change that takes labels with it. Returns what puts those back as they are now. */
export async function rememberLabels(faq, isAffected) {
  const before = await listLabels(faq);
  const texts = new Set(before.filter(isAffected).map((own) => own.text));
  const isOfThose = (own) => texts.has(own.text);
  return async () => {
    const now = (await listLabels(faq)).filter(isOfThose);
    await replaceLabels(faq, now.map((own) => own.id), before.filter(isOfThose));
  };
}

/** Has the person find the entry that answers a question. Gives nothing if they cancel. */
export async function labelByChoosing(faq, text) {
  const entry = await pickEntry(faq, text);
  return entry && label(faq, text, "RIGHT", entry);
}

/** Has the person write the entry that answers a question. Gives nothing if they cancel. */
export async function labelByWriting(faq, text) {
  const entry = await editEntry(faq, { text });
  if (!entry) return;
  const { undo } = await label(faq, text, "RIGHT", entry).catch((failure) => {
    failure.message = `${t.addedButNotMarked} ${failure.message}`;
    throw failure;
  });
  return { words: t.added(entry.text), undo: () => deleteEntry(faq, entry).then(undo) };
}

/** The latest labels, each of which can be taken back long after it was given. */
export function labelHistory(faq) {
  const area = h("div");
  const list = async () => {
    const latest = (await listLabels(faq)).slice(-LABELS_SHOWN).reverse();
    const ids = latest.map((own) => own.entryId).filter(Boolean);
    const { entries } = await call("Index/GetEntries", { collection: faq.name, ids });
    const texts = new Map(entries.map((own) => [own.id, own.text]));
    const row = (own) => labelRow(faq, own, texts.get(own.entryId) ?? own.entryId);
    return latest.length ? h("ul.rows", latest.map(row)) : h("p.muted", t.noMarks);
  };
  const ontoggle = ({ target }) => target.open && load(area, list);
  return h("details.card", { ontoggle }, h("summary", t.marks), area);
}

function labelRow(faq, own, entryText) {
  const remove = async () => {
    await replaceLabels(faq, [own.id], []);
    const showAgain = hideItem(row);
    toast(t.markRemoved, async () => {
      [own.id] = (await addLabels(faq, [own])).ids;
      showAgain();
    });
  };
  const row = h("li",
    h("div", written("p.strong", own.text), h("p.muted", t.labelled[own.verdict](entryText))),
    button(t.takeBack, remove, "quiet"));
  return row;
}

async function listLabels(faq) {
  return (await call("Feedback/ListFeedback", { collection: faq.name })).feedback;
}

async function replaceLabels(faq, ids, feedback) {
  if (ids.length) await call("Feedback/DeleteFeedback", { collection: faq.name, ids });
  if (feedback.length) await addLabels(faq, feedback);
}

function addLabels(faq, feedback) {
  return call("Feedback/AddFeedback", { collection: faq.name, feedback });
}
