// Lists what an import would delete, change and add, in that order, so that losses come first.
import { h, written } from "./dom.js";
import { shownValue } from "./entry.js";
import { t } from "./words.js";

export function changeLists(preview) {
  const kinds = ["deleted", "changed", "added"].filter((kind) => preview[kind].count);
  return kinds.map((kind, place) => {
    const { count, first } = preview[kind];
    return h(`details.changes.${kind}`, { open: place === 0 },
      h("summary", t.wouldBe[kind](count)),
      h("ul.rows.compact.scrolling", { tabIndex: 0 },
        first.map(changeRow),
        count > first.length && h("li.muted", t.andMore(count - first.length))));
  });
}

function changeRow({ before, after, fields }) {
  const { text, answer } = after ?? before;
  const difference = (name) => h("div.difference",
    h("span.muted", t.fields[name]),
    written("del", shown(before[name])),
    written("ins", shown(after[name])));
  return h("li", h("div",
    written("p.strong", text),
    fields.length ? fields.map(difference) : written("p.muted.clamped", answer)));
}

function shown(value) {
  if (typeof value === "string") return value || t.blank;
  const items = Array.isArray(value)
    ? value
    : Object.entries(value ?? {}).map(([name, own]) => `${name}: ${shownValue(own)}`);
  return items.join(" · ") || t.blank;
}
