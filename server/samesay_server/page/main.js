// The frame: the key, the choice of FAQ, and which screen is shown. The address holds the last two.
import { call, key } from "./api.js";
import { askScreen } from "./ask.js";
import { empty, field, fill, h, select } from "./dom.js";
import { duplicatesScreen } from "./duplicates.js";
import { entriesScreen } from "./entries.js";
import { reviewScreen } from "./review.js";
import { newFaqScreen, sheetScreen } from "./sheet.js";
import { button, clearToast, form, load } from "./status.js";
import { switchLanguage, t } from "./words.js";

const SCREENS = {
  ask: askScreen,
  entries: entriesScreen,
  review: reviewScreen,
  duplicates: duplicatesScreen,
  sheet: sheetScreen,
};
const frame = document.getElementById("frame");
const screen = document.getElementById("screen");

const address = (name, own) => `#${new URLSearchParams({ faq: name, screen: own })}`;

async function show() {
  const start = location.hash;
  clearToast();
  if (!frame.children.length) drawFrame([]);
  await load(screen, async () => {
    try {
      const [access, { collections }] = await Promise.all([
        call("Access/GetAccess"),
        call("Index/ListCollections"),
      ]);
      return start === location.hash && chosenScreen(access, collections);
    } catch (failure) {
      if (failure.code !== "unauthenticated") throw failure;
      drawFrame([]);
      return keyScreen();
    }
  });
  (screen.querySelector("[autofocus]") ?? screen).focus({ preventScroll: true });
}

function chosenScreen(access, collections) {
  const asked = new URLSearchParams(location.hash.slice(1));
  const name = asked.get("faq") || collections[0]?.name;
  const collection = collections.find((own) => own.name === name);
  const offered = Object.keys(SCREENS).filter((own) => access.mayWrite || own !== "review");
  const isNew = access.mayWrite && (asked.get("screen") === "new" || !name);
  const current = isNew ? "new" : offered.find((own) => own === asked.get("screen")) ?? "ask";
  const shown = isNew ? undefined : collection;
  const names = collections.map((own) => [own.name, own.name]);
  const choice = select(shown ? names : [["", t.chooseFaq], ...names], shown?.name ?? "", (own) => {
    if (own) location.hash = address(own, isNew ? "ask" : current);
  });
  const tab = (own) =>
    h("a", { href: address(name, own), ariaCurrent: own === current ? "page" : null }, t.screens[own]);
  drawFrame(
    [names.length && field(t.faq, choice),
      access.mayWrite && !isNew && h("a.button.quiet", { href: address("", "new") }, t.screens.new)],
    [!access.mayWrite && h("span.badge", t.readOnly), access.usesKeys && button(t.signOut, signOut, "quiet")],
    shown && offered.map(tab),
  );
  document.title = [shown?.name, t.screens[current], "samesay"].filter(Boolean).join(" · ");
  if (isNew) return newFaqScreen(access, collections, address);
  // Another FAQ is never shown in place of the one that was asked for.
  if (!shown) return empty(name ? t.noSuchFaq(name) : t.noFaqs);
  history.replaceState(null, "", address(name, current));
  return SCREENS[current]({ ...collection, mayWrite: access.mayWrite, link: (own) => address(name, own) });
}

function drawFrame(choices, account, tabs) {
  fill(frame,
    h("div.bar",
      h("span.brand", "samesay"),
      h("div.choice", choices),
      h("div.account", account, button(t.otherLanguage, switchLanguage, "quiet"))),
    tabs && h("nav", { ariaLabel: t.sections }, tabs));
}

function keyScreen() {
  const input = h("input", { type: "password", required: true, autofocus: true, autocomplete: "off" });
  const enter = () => {
    key.set(input.value.trim());
    return show();
  };
  return form("form.card.stack.narrow", enter,
    h("h1", t.signIn),
    key.get() && h("p.notice.bad", { role: "alert" }, t.wrongKey),
    field(t.key, input, t.keyHint),
    h("div.actions", h("button.primary", t.signIn)));
}

function signOut() {
  key.set("");
  return show();
}

document.documentElement.lang = t.locale;
addEventListener("hashchange", show);
show();
