// The query log: its switch, and the share of logged questions that were answered.
import { call } from "./api.js";
import { confirm } from "./dialogs.js";
import { checkbox, h, written } from "./dom.js";
import { act, button, load, toast } from "./status.js";
import { percent, t } from "./words.js";

const KINDS = ["match", "unsure", "none"];
const ENTRIES_SHOWN = 10;

/** `onChange` is called when the log has been cleared, or turned on or off. */
export function usagePanel(faq, onChange) {
  const area = h("div.stack");
  const show = () => load(area, async () => {
    const usage = await call("Feedback/GetUsage", { collection: faq.name });
    if (usage.days.length) return figures(usage, button(t.clearLog, clear, "quiet.danger"));
    return h("p.muted", faq.logQueries ? t.logIsEmpty : t.logIsOff);
  });
  const clear = async () => {
    if (!(await confirm(t.clearLogQuestion, t.clearLogAbout, t.clearLog))) return;
    await call("Feedback/ClearQueryLog", { collection: faq.name });
    toast(t.logCleared);
    show();
    onChange();
  };
  const onchange = ({ target }) => act(target, async () => {
    try {
      const collection = { name: faq.name, logQueries: target.checked };
      const reply = await call("Index/UpdateCollection", { collection, updateMask: "logQueries" });
      faq.logQueries = reply.collection.logQueries;
    } finally {
      target.checked = faq.logQueries;
    }
    show();
    onChange();
  });
  show();
  return h("section.card.stack.usage", { ariaLabel: t.usage },
    checkbox(t.keepLog, { role: "switch", checked: faq.logQueries, onchange }), area);
}

function figures({ days, entries }, clearing) {
  const sum = (kind) => days.reduce((total, day) => total + Number(day[kind]), 0);
  const totals = Object.fromEntries(KINDS.map((kind) => [kind, sum(kind)]));
  const used = (entry) => h("li", written("p", entry.text), h("span.muted", t.times(Number(entry.count))));
  const daily = (day) => h("li.day",
    h("span", day.day), bar(day), h("span.muted", t.shareOf(percent(day.match / all(day)), all(day))));
  return [
    h("div.share",
      h("p", h("strong", percent(totals.match / all(totals))), t.answeredSince(all(totals), days[0].day)),
      h("ul.legend", KINDS.map((kind) => h(`li.${kind}`, t.decisionCount(t.decisions[kind], totals[kind]))))),
    bar(totals),
    h("details", h("summary", t.moreUsage),
      h("div.fields",
        h("div", h("h3.caption", t.byDay), h("ul.rows.compact", days.toReversed().map(daily))),
        h("div", h("h3.caption", t.mostUsed), h("ul.rows.compact", entries.slice(0, ENTRIES_SHOWN).map(used)))),
      h("div.actions.end", clearing)),
  ];
}

function all(counts) {
  return KINDS.reduce((total, kind) => total + Number(counts[kind]), 0);
}

function bar(counts) {
  return h("div.meter", { ariaHidden: "true" }, KINDS.map((kind) => {
    const part = h(`span.${kind}`);
    part.style.flexGrow = counts[kind];
    return part;
  }));
}
