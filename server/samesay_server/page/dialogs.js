// Modal dialogs. The browser keeps the focus inside one, and gives it back afterwards.
import { fill, h } from "./dom.js";
import { button } from "./status.js";
import { t } from "./words.js";

/** `make` gets a function that closes the dialog with a result. Cancelling gives undefined. */
export function dialog(title, make) {
  const { promise, resolve } = Promise.withResolvers();
  const element = h("dialog", { ariaLabel: title });
  let result;
  const close = (given) => {
    result = given;
    element.close();
  };
  element.onclose = () => {
    element.remove();
    resolve(result);
  };
  document.body.append(fill(element, h("h2", title), make(close)));
  element.showModal();
  return promise;
}

export function footer(close, ...buttons) {
  return [h("div.problems"), h("div.actions.end", button(t.cancel, () => close()), buttons)];
}

/** Asks before something that can't be undone. */
export function confirm(question, about, label) {
  return dialog(question, (close) => [
    h("p", about),
    footer(close, button(label, () => close(true), "danger")),
  ]);
}
