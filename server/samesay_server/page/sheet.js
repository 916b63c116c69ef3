// The screens that take a spreadsheet in and give one out, and that make a new FAQ.
import { call } from "./api.js";
import { field, h, heading, select } from "./dom.js";
import { button, form, toast } from "./status.js";
import { uploader } from "./upload.js";
import { t } from "./words.js";

export function sheetScreen(faq) {
  const downloads = h("section.card.stack",
    h("div", h("h2", t.download), h("p.muted", t.downloadAbout)),
    h("div.actions",
      button(t.downloadExcel, () => download(faq, "xlsx")),
      button(t.downloadCsv, () => download(faq, "csv"))));
  return [heading(t.screens.sheet, faq.mayWrite && t.sheetAbout), faq.mayWrite && uploader(faq), downloads];
}

export function newFaqScreen(access, collections, address) {
  const isLimited = access.names.length || access.prefixes.length;
  const allowed = [...access.names, ...access.prefixes.map((own) => `${own}…`)].join(", ");
  const name = h("input", { required: true, autofocus: true, autocomplete: "off", autocapitalize: "none" });
  const language = select(Object.entries(t.languages), "multilingual");
  const create = async () => {
    const collection = { name: name.value.trim(), language: language.value };
    await call("Index/CreateCollection", { collection });
    location.hash = address(collection.name, "sheet");
  };
  return form("form.card.stack.narrow", create,
    h("div", h("h1", collections.length ? t.screens.new : t.firstFaq), h("p.muted", t.newFaqAbout)),
    field(t.name, name, isLimited ? t.allowedNames(allowed) : t.nameHint),
    field(t.language, language),
    h("div.problems"),
    h("div.actions", h("button.primary", t.create)));
}

async function download(faq, format) {
  const { fileName, content } = await call("Sheet/DownloadSheet", { collection: faq.name, format });
  const binary = atob(content);
  const bytes = new Uint8Array(binary.length).map((_, place) => binary.charCodeAt(place));
  const href = URL.createObjectURL(new Blob([bytes]));
  h("a", { href, download: fileName }).click();
  URL.revokeObjectURL(href);
  toast(t.downloaded(fileName));
}
