// Shows one entry.
import { h, written } from "./dom.js";
import { t } from "./words.js";

const VARIANTS_SHOWN = 5;

export const shownValue = (value) => (typeof value === "string" ? value : JSON.stringify(value));

export function entryText({ text, answer, variants, metadata }) {
  const more = variants.length - VARIANTS_SHOWN;
  const tags = Object.entries(metadata ?? {}).map(([name, value]) => `${name}: ${shownValue(value)}`);
  return h("div.stack.tight",
    written("h3", text),
    variants.length && h("p.muted", t.alsoAsked,
      variants.slice(0, VARIANTS_SHOWN).map((own) => written("span.variant", own)),
      more > 0 && h("span.variant", t.andMore(more))),
    written("p.answer", answer) || h("p.muted", t.noAnswer),
    tags.length && h("ul.tags", tags.map((own) => written("li", own))));
}
