// The screen that shows entries that say the same side by side, and merges them.
import { call, lastWritten } from "./api.js";
import { checkbox, empty, fill, focusOn, h, heading, hideItem } from "./dom.js";
import { entryText } from "./entry.js";
import { rememberLabels } from "./labels.js";
import { button, load, toast } from "./status.js";
import { t } from "./words.js";

const PAGE_SIZE = 10;
const MOST_IN_GROUP = 12;

export function duplicatesScreen(faq) {
  const area = h("div.stack");
  const find = () => load(area, async () => {
    const request = { collection: faq.name, minRevision: lastWritten(faq.name) };
    const { groups } = await call("Index/FindDuplicates", request);
    if (!groups.length) return empty(t.noDuplicates);
    const list = h("ul.stack.groups");
    const summary = h("p.muted", t.groupCount(groups.length));
    const more = button(t.showMore, async () => focusOn((await addPage())[0]));
    const addPage = async () => {
      const page = groups.slice(0, PAGE_SIZE);
      const stored = await getEntries(faq, page.flatMap(shownIds));
      const cards = page.map((group) => groupCard(faq, group, stored));
      list.append(...cards);
      groups.splice(0, PAGE_SIZE);
      more.hidden = !groups.length;
      return cards;
    };
    await addPage();
    return [summary, list, h("div.actions.middle", more, button(t.lookAgain, find, "quiet"))];
  }, t.comparing);
  find();
  return [heading(t.screens.duplicates, faq.mayWrite ? t.mergingAbout : t.duplicatesAbout), area];
}

const shownIds = (group) => group.ids.slice(0, MOST_IN_GROUP);

async function getEntries(faq, ids) {
  const { entries } = await call("Index/GetEntries", { collection: faq.name, ids });
  return new Map(entries.map((own) => [own.id, own]));
}

function groupCard(faq, group, stored) {
  const card = h("li.card.stack");
  const ids = shownIds(group);
  const refresh = async () => draw(await getEntries(faq, ids));

  const merge = async (kept, others) => {
    if (!others.length) return toast(t.includeAnother);
    const merged = [kept, ...others];
    const mergeIds = others.map((own) => own.id);
    const ifMatch = Object.fromEntries(merged.map((own) => [own.id, own.etag]));
    const request = { collection: faq.name, keepId: kept.id, mergeIds, ifMatch };
    const restoreLabels = await rememberLabels(faq, (own) => ids.includes(own.entryId));
    const { entry } = await call("Index/MergeEntries", request).catch(async (failure) => {
      if (failure.code === "changed") await refresh();
      throw failure;
    });
    const showAgain = hideItem(card);
    toast(t.merged(kept.text), async () => {
      const unchanged = Object.fromEntries(merged.map((own) => [own.id, own === kept ? entry.etag : ""]));
      await call("Index/UpsertEntries", { collection: faq.name, entries: merged, ifMatch: unchanged });
      await restoreLabels();
      await refresh();
      showAgain();
    });
  };

  const draw = (current) => {
    const entries = ids.map((id) => current.get(id)).filter(Boolean);
    const leftOut = new Set();
    const side = (entry) => {
      const others = () => entries.filter((own) => own !== entry && !leftOut.has(own));
      const onchange = ({ target }) => (target.checked ? leftOut.delete(entry) : leftOut.add(entry));
      const wouldLoseAnswers = !entry.answer && entries.some((own) => own.answer);
      return h("li", entryText(entry), faq.mayWrite && entries.length > 1 && h("div.actions",
        !wouldLoseAnswers && button(t.keepThis, () => merge(entry, others())),
        entries.length > 2 && checkbox(t.include, { checked: true, onchange })));
    };
    const skip = () => {
      const showAgain = hideItem(card);
      toast(t.skipped, showAgain);
    };
    return fill(card,
      h("ul.sides", entries.map(side)),
      group.ids.length > ids.length && h("p.muted", t.andMore(group.ids.length - ids.length)),
      h("div.actions.end", button(t.skip, skip, "quiet")));
  };
  return draw(stored);
}
