// How a file was read, with the controls that have it read otherwise.
import { checkbox, field, h, select, written } from "./dom.js";
import { t } from "./words.js";

const FIELDS = ["text", "answer", "variants", "id"];
const AUTOMATIC = "\n"; // no column has this name, and "" means none

/** `change` takes new values for fields of the upload. */
export function readingPanel(upload, reply, change) {
  const { problem, sheets, isWorkbook } = reply;
  const needs = (name) => problem?.settings.includes(name);
  const choice = (name, options, reset) => {
    const all = [["", t.automatic], ...options];
    const control = select(all, upload[name] ?? "", (value) => change({ [name]: value, ...reset }));
    return field(t.settings[name], Object.assign(control, { name }));
  };
  const flag = (name, reset) => checkbox(t.settings[name], {
    name,
    checked: Boolean(upload[name]),
    onchange: ({ target }) => change({ [name]: target.checked, ...reset }),
  });
  const anew = { columns: {} }; // other columns may come of it
  const others = reply.columns.find((own) => own.field === "metadata");
  const isAdvanced = ["encoding", "separator", "quoting", "no_header", "skip_blank"]
    .some((name) => upload[name] || needs(name));
  return h("fieldset.stack",
    problem && h("div.notice.bad", { role: "alert" },
      h("p", problem.settings.map((name) => t.advice[name]).join(" ") || t.correctFile),
      written("p.detail", problem.message)),
    sheets.length > 1 && choice("sheet", sheets.map((own) => [own, own]), anew),
    reply.columnNames.length && h("div.fields", FIELDS.map((name) => columnField(name, upload, reply, change))),
    others && written("p.muted", t.otherColumns(others.columns.join(", "))),
    reply.notes.length && written("p.muted", t.readAs(reply.notes.join("; "))),
    h("details", { open: isAdvanced }, h("summary", t.moreSettings),
      h("div.stack",
        !isWorkbook && h("div.fields",
          choice("encoding", Object.entries(t.encodings), anew),
          choice("separator", Object.entries(t.separators), anew),
          choice("quoting", Object.entries(t.quotings))),
        flag("no_header", anew),
        flag("skip_blank"))));
}

function columnField(name, upload, reply, change) {
  const chosen = reply.columns.find((own) => own.field === name);
  const isGiven = name in upload.columns;
  const found = !isGiven && !reply.problem && (chosen?.columns.join(", ") ?? t.noColumn);
  const options = [
    [AUTOMATIC, found ? t.automaticAs(found) : t.automatic],
    ...reply.columnNames.map((own) => [own, own]),
    ...(name === "text" ? [] : [["", t.noColumn]]),
  ];
  const control = select(options, upload.columns[name] ?? AUTOMATIC, (value) => {
    const columns = { ...upload.columns, [name]: value };
    if (value === AUTOMATIC) delete columns[name];
    change({ columns });
  });
  control.name = `column-${name}`;
  return field(t.columnOf[name], control, chosen?.example && t.example(chosen.example));
}
