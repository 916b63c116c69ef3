// A field that searches when the typing pauses.
import { field, h } from "./dom.js";
import { t } from "./words.js";

const PAUSE_MS = 250;

export function searchField(find) {
  const input = h("input", { type: "search", autocomplete: "off", placeholder: t.searchHint, dir: "auto" });
  let timer;
  const soon = (event) => {
    clearTimeout(timer);
    // Pinyin that is still being composed is not yet the word that was meant.
    if (!event.isComposing) timer = setTimeout(() => find(input.value.trim()), PAUSE_MS);
  };
  input.addEventListener("input", soon);
  input.addEventListener("compositionend", soon);
  return field(t.search, input);
}
