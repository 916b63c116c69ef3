// The screen that lists, searches, adds, edits and deletes entries.
import { call } from "./api.js";
import { empty, fill, focusOn, h, heading, hideItem } from "./dom.js";
import { deleteEntry, editEntry, getEntry, putEntry } from "./editor.js";
import { entryText } from "./entry.js";
import { rememberLabels } from "./labels.js";
import { searchField } from "./search.js";
import { button, load, toast } from "./status.js";
import { t } from "./words.js";

const PAGE_SIZE = 50;

export function entriesScreen(faq) {
  const area = h("div.stack");
  const about = h("span");
  let count = Number(faq.entryCount);
  const recount = (change) => fill(about, t.entryCount((count += change)));
  const row = (entry) => entryRow(faq, entry, recount);

  const find = (search) => load(area, async () => {
    const list = h("ul.rows.card");
    const found = h("p.muted", { role: "status" });
    let pageToken = "";
    const more = button(t.showMore, async () => {
      const [first] = await addPage();
      if (first) focusOn(first);
    });
    const addPage = async () => {
      const request = { collection: faq.name, search, pageSize: PAGE_SIZE, pageToken };
      const reply = await call("Index/ListEntries", request);
      const rows = reply.entries.map(row);
      list.append(...rows);
      if (search) fill(found, t.foundCount(reply.totalSize));
      pageToken = reply.nextPageToken;
      more.hidden = !pageToken;
      return rows;
    };
    if ((await addPage()).length || pageToken) return [found, list, h("div.actions.middle", more)];
    if (search) return empty(t.nothingFound);
    return empty(t.noEntries, faq.mayWrite && h("a.button", { href: faq.link("sheet") }, t.upload));
  });

  const add = async () => {
    const entry = await editEntry(faq, {});
    if (!entry) return;
    recount(1);
    if (!area.querySelector(".rows")) fill(area, h("ul.rows.card"));
    area.querySelector(".rows").prepend(row(entry));
    toast(t.added(entry.text));
  };

  find("");
  return [
    heading(t.screens.entries, recount(0), faq.mayWrite && button(t.addEntry, add, "primary")),
    searchField(find),
    area,
  ];
}

function entryRow(faq, entry, recount) {
  const text = h("div", entryText(entry));
  const show = (latest) => fill(text, entryText((entry = latest)));
  /** After a conflict, the row shows what is stored now. */
  const refresh = async () => show((await getEntry(faq, entry.id)) ?? entry);

  const edit = async () => {
    const old = entry;
    const saved = await editEntry(faq, old);
    if (!saved) return refresh();
    show(saved);
    toast(t.saved, async () => show(await putEntry(faq, old, saved.etag)));
  };
  const remove = async () => {
    const restoreLabels = await rememberLabels(faq, (own) => own.entryId === entry.id);
    await deleteEntry(faq, entry).catch(async (failure) => {
      if (failure.code === "changed") await refresh();
      throw failure;
    });
    const showAgain = hideItem(row);
    recount(-1);
    toast(t.deleted(entry.text), async () => {
      show(await putEntry(faq, entry, ""));
      showAgain();
      recount(1);
      await restoreLabels();
    });
  };
  const row = h("li", text,
    faq.mayWrite && h("div.actions", button(t.edit, edit, "quiet"), button(t.delete, remove, "quiet.danger")));
  return row;
}
