// Writes and deletes one entry, and never over a change that someone else has made meanwhile.
import { call } from "./api.js";
import { dialog, footer } from "./dialogs.js";
import { field, fill, h } from "./dom.js";
import { entryText, shownValue } from "./entry.js";
import { form } from "./status.js";
import { t } from "./words.js";

export async function getEntry(faq, id) {
  return (await call("Index/GetEntries", { collection: faq.name, ids: [id] })).entries[0];
}

/** Stores an entry if the stored one still has this etag, which is "" if there is to be none. */
export async function putEntry(faq, entry, etag) {
  const ifMatch = { [entry.id]: etag };
  await call("Index/UpsertEntries", { collection: faq.name, entries: [entry], ifMatch });
  return (await getEntry(faq, entry.id)) ?? entry;
}

export function deleteEntry(faq, { id, etag }) {
  return call("Index/DeleteEntries", { collection: faq.name, ids: [id], ifMatch: { [id]: etag } });
}

/** Opens the editor on an entry, or on a draft with no id. Gives what was stored, if anything. */
export function editEntry(faq, given) {
  const old = { id: newId(), etag: "", text: "", answer: "", variants: [], metadata: {}, ...given };
  return dialog(given.id ? t.editEntry : t.newEntry, (close) => {
    const text = editable(old.text, { required: true, rows: 1 });
    const answer = editable(old.answer, { rows: 5, autofocus: Boolean(old.text && !given.id) });
    const variants = editableList(old.variants);
    const metadata = Object.entries(old.metadata ?? {}).map(([name, value]) => ({
      name,
      ...(typeof value === "string" ? editable(value, { rows: 1 }) : fixed(value)),
    }));
    const conflict = h("div");
    const submit = h("button.primary", t.save);
    let etag = old.etag;
    const save = async () => {
      const entry = {
        id: old.id,
        text: text.value(),
        answer: answer.value(),
        variants: variants.value(),
        metadata: Object.fromEntries(metadata.map((own) => [own.name, own.value()])),
      };
      try {
        close(await putEntry(faq, entry, etag));
      } catch (failure) {
        if (failure.code !== "changed") throw failure;
        const theirs = await getEntry(faq, old.id);
        etag = theirs?.etag ?? "";
        submit.textContent = theirs ? t.replaceTheirs : t.saveAgain;
        fill(conflict, h("div.notice.warning", { role: "alert" },
          h("p", theirs ? t.changedMeanwhile : t.deletedMeanwhile),
          theirs && h("div.card", entryText(theirs))));
        submit.scrollIntoView({ block: "nearest" });
      }
    };
    return form("form.stack", save,
      field(t.question, text.control),
      field(t.answer, answer.control),
      field(t.variants, variants.control, t.variantsHint),
      metadata.length && h("div.fields", metadata.map((own) => field(own.name, own.control))),
      conflict,
      footer(close, submit));
  });
}

/** A text that was not edited is kept as it was, though a text area changes its line ends. */
function editable(text, properties) {
  const control = h("textarea", { value: text, dir: "auto", ...properties });
  const shown = control.value;
  return { control, value: () => (control.value === shown ? text : control.value.trim()) };
}

/** One item a line. An item that has line breaks of its own keeps them unless it is edited. */
function editableList(items) {
  const byLine = new Map(items.map((own) => [own.replace(/[\r\n]+/g, " ").trim(), own]));
  const control = h("textarea", { value: [...byLine.keys()].join("\n"), rows: 3, dir: "auto" });
  const lines = () => control.value.split("\n").map((line) => line.trim()).filter(Boolean);
  return { control, value: () => lines().map((line) => byLine.get(line) ?? line) };
}

/** Programs filter by numbers and lists, so those are not turned into text by an edit. */
function fixed(value) {
  return { control: h("input", { value: shownValue(value), readOnly: true }), value: () => value };
}

function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(8));
  return Array.from(bytes, (own) => own.toString(16).padStart(2, "0")).join("");
}
