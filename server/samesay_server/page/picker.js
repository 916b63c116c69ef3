// A dialog that finds one entry, by its meaning or by its words.
import { call } from "./api.js";
import { match } from "./ask.js";
import { dialog, footer } from "./dialogs.js";
import { h, written } from "./dom.js";
import { searchField } from "./search.js";
import { load } from "./status.js";
import { t } from "./words.js";

const SHOWN = 8;

export function pickEntry(faq, question) {
  return dialog(t.whichEntry, (close) => {
    const area = h("div.choices");
    const choice = (entry) => h("li",
      h("button.option", { type: "button", onclick: () => close(entry) },
        written("span.strong", entry.text), written("span.muted.clamped", entry.answer)));
    const find = (search) => load(area, async () => {
      const [{ entries }, { hits }] = await Promise.all([
        search ? call("Index/ListEntries", { collection: faq.name, search, pageSize: SHOWN }) : { entries: [] },
        match(faq, search || question, SHOWN),
      ]);
      const found = [...new Map([...entries, ...hits].map((own) => [own.id, own])).values()];
      return found.length ? h("ul", found.map(choice)) : h("p.muted", t.nothingFound);
    });
    find("");
    return [written("p.quote", question), searchField(find), area, footer(close)];
  });
}
