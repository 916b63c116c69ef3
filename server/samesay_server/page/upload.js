// Takes a file from choosing it, through its preview, to its import.
import { Failure, call } from "./api.js";
import { changeLists } from "./changes.js";
import { checkbox, fill, focusOn, h } from "./dom.js";
import { readingPanel } from "./reading.js";
import { button, form, load, waiting } from "./status.js";
import { t } from "./words.js";

export function uploader(faq) {
  const area = h("div.stack");
  const chooser = h("div");
  load(chooser, async () => {
    const limits = await call("Sheet/GetSheetLimits", { collection: faq.name });
    return dropZone(limits, (file) => load(area, async () => {
      if (file.size > limits.fileBytes) {
        return h("p.notice.bad", { role: "alert" }, t.fileTooLarge(file.name, limits.fileBytes / 2 ** 20));
      }
      return preview(faq, area, { fileName: file.name, content: await base64Of(file), columns: {} });
    }, t.reading(file.name)));
  });
  return h("section.card.stack", h("h2", t.upload), chooser, area);
}

function dropZone(limits, take) {
  // The input covers the whole zone, so the browser itself takes a file that is dropped on it.
  const input = h("input", { type: "file", ariaLabel: t.chooseFile });
  input.onchange = () => {
    if (input.files.length) take(input.files[0]);
    input.value = ""; // so that the same file can be chosen again once it has been corrected
  };
  return h("div.drop", input,
    h("p", h("span.button.primary", t.chooseFile), t.orDrop),
    h("p.muted", t.fileHint(limits.fileBytes / 2 ** 20)));
}

function base64Of(file) {
  const { promise, resolve, reject } = Promise.withResolvers();
  const reader = new FileReader();
  reader.onload = () => resolve(reader.result.split("base64,")[1] ?? "");
  reader.onerror = () => reject(new Failure("unreadable"));
  reader.readAsDataURL(file);
  return promise;
}

async function preview(faq, area, upload, warning) {
  const reply = await call("Sheet/PreviewSheet", { collection: faq.name, upload });
  const again = async (changes, note) => {
    const focused = document.activeElement.name;
    await load(area, () => preview(faq, area, { ...upload, ...changes }, note), t.reading(upload.fileName));
    if (focused) area.querySelector(`[name="${focused}"]`)?.focus();
  };
  return [
    h("h3.file", upload.fileName, !reply.problem && h("span.badge", t.entryCount(reply.entryCount))),
    warning && h("p.notice.warning", { role: "alert" }, warning),
    readingPanel(upload, reply, again),
    !reply.problem && importForm(faq, area, upload, reply, again),
  ];
}

function importForm(faq, area, upload, reply, again) {
  const { previewToken, isHeavyLoss, repeatedQuestions } = reply;
  const hasChanges = reply.added.count + reply.changed.count + reply.deleted.count > 0;
  const progress = h("div");
  const run = async () => {
    const request = { collection: faq.name, upload, previewToken, acceptLoss: isHeavyLoss };
    fill(progress, waiting(t.importing));
    for (const control of area.querySelectorAll("fieldset")) control.disabled = true;
    try {
      const done = await call("Sheet/ImportSheet", request);
      faq.entryCount = Number(faq.entryCount) + done.addedCount - done.deletedCount;
      focusOn(fill(area, h("div.notice.good", { role: "status" },
        h("p", t.imported(upload.fileName, done.addedCount, done.changedCount, done.deletedCount)),
        h("div.actions",
          h("a.button", { href: faq.link("ask") }, t.tryQuestion),
          h("a.button", { href: faq.link("entries") }, t.seeEntries)))));
    } catch (failure) {
      if (failure.code !== "changed") throw failure;
      await again({}, t.previewIsStale);
    } finally {
      fill(progress);
      for (const control of area.querySelectorAll("fieldset")) control.disabled = false;
    }
  };
  const onchange = ({ target }) => again({ sync: target.checked });
  return form("form.stack", run,
    h("h3", t.whatWouldChange),
    Number(faq.entryCount) > 0
      && h("fieldset", checkbox(t.sync, { name: "sync", checked: Boolean(upload.sync), onchange })),
    hasChanges ? changeLists(reply) : h("p.notice", t.nothingWouldChange),
    repeatedQuestions.length && h("div.notice.warning",
      h("p", t.repeatedQuestions),
      h("ul.scrolling", { tabIndex: 0 }, repeatedQuestions.map((own) => h("li.written", own)))),
    isHeavyLoss && h("div.notice.bad", h("p", t.heavyLoss), checkbox(t.acceptLoss, { required: true })),
    h("div.problems"),
    progress,
    h("fieldset.actions", hasChanges && h("button.primary", t.import), button(t.cancel, () => fill(area))));
}
