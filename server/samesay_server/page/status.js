// Shows that the page is waiting, that something failed, or that something was done.
import { fill, h } from "./dom.js";
import { t } from "./words.js";

const turns = new WeakMap();
const toastArea = document.getElementById("toast");

export function waiting(text = t.loading) {
  return h("p.waiting", { role: "status" }, text);
}

export function problem(failure, retry) {
  if (!failure.code) console.error(failure);
  return h("div.notice.bad", { role: "alert" },
    h("p", failure.code ? failure.message : t.failures.internal),
    failure.detail && h("p.detail", failure.detail),
    failure.code === "unauthenticated"
      ? button(t.enterKey, () => location.reload())
      : retry && button(t.tryAgain, retry));
}

/** Fills an area with what `make` gives. A load that a later one has overtaken shows nothing. */
export async function load(area, make, waitingText) {
  const turn = Symbol();
  turns.set(area, turn);
  fill(area, waiting(waitingText));
  let content;
  try {
    content = await make();
  } catch (failure) {
    content = problem(failure, () => load(area, make, waitingText));
  }
  if (turns.get(area) === turn) fill(area, content);
}

/** Runs a control's action, one at a time. It is not disabled, since it would lose the focus. */
export async function act(control, action) {
  if (control.ariaBusy === "true") return;
  const area = control.closest("dialog, form")?.querySelector(".problems");
  area?.replaceChildren();
  control.ariaBusy = "true";
  try {
    await action();
  } catch (failure) {
    if (area?.isConnected) fill(area, problem(failure)).scrollIntoView({ block: "nearest" });
    else showToast(h("div.toast.failed", problem(failure), dismissal()));
  } finally {
    control.ariaBusy = null;
  }
}

export function button(label, action, kind) {
  const element = h(kind ? `button.${kind}` : "button", { type: "button" }, label);
  element.onclick = () => act(element, action);
  return element;
}

/** A form whose submit button runs an action. */
export function form(selector, action, ...children) {
  const element = h(selector, children);
  element.onsubmit = (event) => {
    event.preventDefault();
    act(element.querySelector("button:not([type=button])"), action);
  };
  return element;
}

/** Says what was done. It stays until the next one, so there is no race to reach Undo. */
export function toast(text, undo) {
  const undoing = undo && button(t.undo, async () => {
    await undo();
    toast(t.undone);
  }, "undo");
  showToast(h("div.toast", h("p", text), undoing, dismissal()));
}

export function clearToast() {
  toastArea.replaceChildren();
}

function showToast(element) {
  fill(toastArea, element);
}

function dismissal() {
  return h("button.close", { type: "button", ariaLabel: t.close, onclick: clearToast }, "×");
}

// Undo is at the end of the page, which is many presses of Tab away.
addEventListener("keydown", (event) => {
  const isUndo = (event.ctrlKey || event.metaKey) && event.key === "z";
  if (isUndo && !event.target.closest("input, textarea, dialog")) {
    document.querySelector("button.undo")?.click();
  }
});
