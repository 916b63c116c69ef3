// The screen that tries a question, and takes a verdict on the result.
import { call, lastWritten } from "./api.js";
import { field, fill, focusOn, h, heading, written } from "./dom.js";
import { label, labelByChoosing, labelByWriting } from "./labels.js";
import { button, form, load } from "./status.js";
import { percent, t } from "./words.js";

/** The owner's own questions are tests, so they stay out of the query log. */
export async function match(faq, text, topK) {
  const request = { collection: faq.name, text, topK, skipLog: true };
  return (await call("Match/Match", { ...request, minRevision: lastWritten(faq.name) })).result;
}

export function askScreen(faq) {
  const input = h("input", { required: true, autofocus: true, autocomplete: "off", dir: "auto" });
  const area = h("div", { ariaLive: "polite" });
  const ask = () => {
    const text = input.value;
    load(area, async () => result(faq, text, await match(faq, text, 3)), t.asking(text));
  };
  return [
    heading(t.screens.ask, t.askAbout),
    form("form.inline", ask, field(t.question, input), h("button.primary", t.ask)),
    area,
  ];
}

function result(faq, text, { decision, hits }) {
  const kind = decision.replace("DECISION_", "").toLowerCase();
  const possible = hits.filter((hit, place) => !place || percent(hit.score) !== percent(0));
  const shown = { match: hits.slice(0, 1), unsure: possible, none: [] }[kind];
  const others = hits.slice(shown.length);
  const verdicts = h("div.verdicts");
  const marking = (words, mark, style) => faq.mayWrite && button(words, async () => {
    const done = await mark();
    if (done) showDone(done);
  }, style);
  const right = (hit, words = t.thisOne) => marking(words, () => label(faq, text, "RIGHT", hit));
  const corrections = () => [
    marking(t.chooseEntry, () => labelByChoosing(faq, text)),
    marking(t.writeEntry, () => labelByWriting(faq, text)),
    marking(t.nothingAnswers, () => label(faq, text, "NONE")),
  ];
  const wrong = async () => ({ ...(await label(faq, text, "WRONG", hits[0])), isOpen: true });
  const offer = () => fill(verdicts, kind === "match"
    ? [h("p", t.isItRight), h("div.actions", right(hits[0], t.right), marking(t.wrong, wrong))]
    : [h("p", t.whatAnswers), h("div.actions", corrections())]);
  const showDone = ({ words, undo, isOpen }) => {
    const undoing = button(t.undo, async () => {
      await undo();
      focusOn(offer());
    }, "quiet.undo");
    focusOn(fill(verdicts, h("p.done", words), h("div.actions", undoing, isOpen && corrections())));
  };
  return h(`section.card.result.${kind}`, { ariaLabel: t.result },
    h("header",
      h("h2", h(`span.badge.${kind}`, t.decisions[kind]), t.meanings[kind]),
      written("p.muted", t.askedOf(text, faq.name))),
    h("ul.hits", shown.map((hit) => hitItem(hit, true, kind === "unsure" && right(hit)))),
    others.length && h("details.closest",
      h("summary", t.onlyClosest),
      h("ul.hits", others.map((hit) => hitItem(hit, false, right(hit))))),
    faq.mayWrite && offer());
}

function hitItem(hit, hasAnswer, action) {
  return h("li",
    h("div.stack.tight",
      written("h3", hit.text),
      h("ul.reasons", hit.reasons.map((reason) => written("li", reason))),
      hit.phrasing !== hit.text && written("p.muted", t.closestWording(hit.phrasing)),
      hasAnswer && written("p.answer", hit.answer)),
    h("div.side", h("span.muted", t.likely(percent(hit.score))), action));
}
