// Builds elements. A string is only ever added as a text node, so users' text is never markup.

export function h(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  if (parts[0]?.constructor === Object) Object.assign(element, parts.shift());
  return fill(element, ...parts);
}

/** Replaces an element's children. Lists are flattened, and what is false or empty is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** A user's text, which keeps its own line breaks and direction. */
export function written(selector, text) {
  return text && h(`${selector}.written`, { dir: "auto" }, text);
}

let fieldCount = 0;

export function field(label, control, hint) {
  control.id = `field-${++fieldCount}`;
  const help = hint && h("p.hint", { id: `${control.id}-hint` }, hint);
  if (help) control.setAttribute("aria-describedby", help.id);
  return h("div.field", h("label", { htmlFor: control.id }, label), control, help);
}

export function checkbox(label, properties) {
  return h("label.check", h("input", { type: "checkbox", ...properties }), h("span", label));
}

/** `options` are pairs of a value and its label. */
export function select(options, value, onChange) {
  const element = h("select", options.map(([own, label]) => new Option(label, own)));
  element.value = value;
  element.onchange = () => onChange?.(element.value);
  return element;
}

export function heading(title, about, ...actions) {
  return h("div.heading", h("div", h("h1", title), h("p.muted", about)), h("div.actions", actions));
}

export function empty(title, ...rest) {
  return h("div.empty", h("h2", title), rest);
}

/** Moves the focus to something that is not a control, so that Tab goes on from there. */
export function focusOn(element) {
  element.tabIndex = -1;
  element.focus();
}

/** Hides an item of a list, and gives the focus to its neighbour. Returns what shows it again. */
export function hideItem(item) {
  const shown = [...item.parentElement.children].filter((own) => !own.hidden);
  const place = shown.indexOf(item);
  item.hidden = true;
  focusOn(shown[place + 1] ?? shown[place - 1] ?? item.closest("main") ?? item);
  return () => {
    item.hidden = false;
    focusOn(item);
  };
}
