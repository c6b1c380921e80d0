// Forms and buttons that declare their call, so that a page needs no script.
//
//   data-api="POST /api/x"   on a form or a button; a submit button's own attributes go before its form's
//   data-body='{"a": 1}'     JSON that is added to the form's fields
//   data-confirm="…"         ask first          data-label="…"   its name while it waits to be sent
//   data-done="Saved"        a toast            data-reset       empty the form afterwards
//   data-then="/c/{id}"      go there afterwards; {name} is a field of the answer
//   data-settles="a/b/"      here or on an ancestor: see `send`. Its `data-subject` is added to the waiting name.
//
// A field called `a.b` nests, `a.0` and `a[]` make lists. Checkboxes give booleans (in `a[]`, their value), number
// fields numbers, and `data-json` parses the value. An empty field is left out, unless `data-empty` is `null` or `keep`.
// The element fires `api:prepare` (change `detail.body`, or cancel) and `api:done` (`detail` is the answer); both bubble.
// See also, in ui.js: data-open="DIALOG_ID", data-close, data-copy="ELEMENT_ID".

import { send } from "./api.js";
import { confirmed, element, explain, toast } from "./ui.js";

const DOUBLE_TAP_MS = 600;

export function fields(form, submitter) {
  const body = {};
  for (const field of form.elements) {
    const listed = field.name?.endsWith("[]");
    if (!field.name || field.matches(":disabled, [type=file]") || (field.matches("button") && field !== submitter)) continue;
    if ((field.type === "radio" || (field.type === "checkbox" && listed)) && !field.checked) continue;
    const value = field.type === "checkbox" && !listed ? field.checked : valueOf(field);
    if (value !== undefined) place(body, field.name.replace(/\[\]$/, ".").split("."), value);
  }
  return body;
}

function valueOf(field) {
  if (field.value === "") return { null: null, keep: "" }[field.dataset.empty];
  if ("json" in field.dataset) return JSON.parse(field.value);
  return field.type === "number" ? field.valueAsNumber : field.value;
}

function place(into, [name, ...rest], value) {
  if (name === "") into.push(value);
  else if (!rest.length) into[name] = value;
  else place((into[name] ??= /^\d*$/.test(rest[0]) ? [] : {}), rest, value);
}

async function perform(source, submitter) {
  if (source.hasAttribute("aria-busy")) return;
  const form = source.matches("form") ? source : null;
  const data = { ...source.dataset, ...submitter?.dataset };
  const [method, url] = data.api.split(" ");
  const name = (submitter ?? (form ? null : source))?.textContent.trim();
  const detail = { body: { ...(form && fields(form, submitter)), ...JSON.parse(data.body ?? "{}") }, submitter };
  if (!source.dispatchEvent(new CustomEvent("api:prepare", { bubbles: true, cancelable: true, detail }))) return;
  if (data.confirm && !(await confirmed(data.confirm, name || undefined))) return;
  const { settles, subject } = source.closest("[data-settles]")?.dataset ?? {};
  const label = [data.label ?? name, subject].filter(Boolean).join(": ") || undefined;
  source.setAttribute("aria-busy", "true");
  form?.querySelector(".form-error")?.remove();
  try {
    const answer = await send(method, url, method === "DELETE" ? undefined : detail.body, { label, settles });
    if ("reset" in data) form?.reset();
    source.closest("dialog")?.close();
    (source.isConnected ? source : document).dispatchEvent(new CustomEvent("api:done", { bubbles: true, detail: answer }));
    if (data.done) toast(data.done);
    if (data.then) location.assign(data.then.replace(/\{(\w+)\}/g, (_, field) => encodeURIComponent(answer[field])));
    setTimeout(() => source.removeAttribute("aria-busy"), data.then ? 10 * DOUBLE_TAP_MS : DOUBLE_TAP_MS);
  } catch (error) {
    source.removeAttribute("aria-busy");
    if (error.code !== "discarded") report(error, source);
  }
}

/** Beside the form, or in the dialog, which would cover a toast. */
export function report(error, source) {
  const home = source.isConnected && (source.matches("form") ? source : source.closest("dialog[open] > .stack"));
  if (!home) return toast(explain(error), { bad: true });
  const note = element("p", { className: "note bad verbatim form-error", role: "alert" }, explain(error));
  note.dataset.own = "";
  home.querySelector(".form-error")?.remove();
  home.append(note);
  note.scrollIntoView({ block: "nearest" });
}

/** For a script's own call: one at a time, and a failure is reported. */
export async function whileBusy(source, work) {
  if (source.hasAttribute("aria-busy")) return;
  source.setAttribute("aria-busy", "true");
  await work().catch((error) => report(error, source));
  source.removeAttribute("aria-busy");
}

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.api && !event.submitter?.dataset.api) return;
  event.preventDefault();
  perform(event.target, event.submitter);
});

document.addEventListener("click", ({ target }) => {
  const source = target.closest("button[data-api]");
  if (source && !(source.form && source.type === "submit")) perform(source);
});
