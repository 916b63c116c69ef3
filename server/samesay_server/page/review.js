// The screen that works through the questions that got no answer.
import { call } from "./api.js";
import { empty, focusOn, h, heading, hideItem, written } from "./dom.js";
import { label, labelByChoosing, labelByWriting, labelHistory } from "./labels.js";
import { button, load, toast } from "./status.js";
import { usagePanel } from "./usage.js";
import { t } from "./words.js";

const PAGE_SIZE = 20;

export function reviewScreen(faq) {
  const area = h("div.stack");
  const find = () => load(area, async () => {
    const { groups } = await call("Feedback/FindUnanswered", { collection: faq.name });
    if (groups.length) return groupList(faq, groups, find);
    return faq.logQueries && empty(t.allAnswered, h("p.muted", t.allAnsweredAbout));
  }, t.grouping);
  find();
  return [heading(t.reviewTitle, t.reviewAbout), usagePanel(faq, find), area, labelHistory(faq)];
}

/** Finding the groups may take seconds, so an action changes the list in place. */
function groupList(faq, groups, findAgain) {
  const list = h("ul.stack.groups");
  const addPage = () => {
    const cards = groups.splice(0, PAGE_SIZE).map((group) => groupCard(faq, group));
    list.append(...cards);
    more.hidden = !groups.length;
    return cards[0];
  };
  const more = button(t.showMore, () => focusOn(addPage()));
  addPage();
  return [list, h("div.actions.middle", more, button(t.lookAgain, findAgain, "quiet"))];
}

function groupCard(faq, { text, count, examples, hits }) {
  const settling = (words, settle, style) => button(words, async () => {
    const done = await settle();
    if (!done) return;
    const showAgain = hideItem(card);
    toast(done.words, () => done.undo().then(showAgain));
  }, style);
  const closest = (hit) => h("li",
    h("div", written("p", hit.text), written("p.muted.clamped", hit.answer)),
    settling(t.thisOne, () => label(faq, text, "RIGHT", hit)));
  const card = h("li.card.group",
    h("div.asked",
      h("span.badge", t.askedTimes(Number(count))),
      written("h2", text),
      h("ul.muted", examples.slice(1).map((own) => written("li", own)))),
    hits.length && h("div", h("h3.caption", t.closestEntries), h("ul.rows.compact", hits.map(closest))),
    h("div.actions",
      settling(t.writeEntry, () => labelByWriting(faq, text), "primary"),
      settling(t.chooseEntry, () => labelByChoosing(faq, text)),
      settling(t.dismiss, () => label(faq, text, "NONE"), "quiet")));
  return card;
}
