// One pack's forms: a run, its settings, its schedule, its secrets and its webhook.

import { call } from "./api.js";
import { whileBusy } from "./forms.js";
import { random } from "./identity.js";
import { grant } from "./packs.js";
import { confirmed, element, explain, show, toast } from "./ui.js";

const TYPING_MS = 250;

const byId = (id) => document.getElementById(id);
const { pack } = byId("pack").dataset;
const address = `/api/packs/${encodeURIComponent(pack)}`;
const keyed = () => ({ "Idempotency-Key": random(16) });

/** Null if it is empty, and empty is no value of its type. Mind reads numbers from text, so that none is rounded here. */
function valueOf(field) {
  const { type, group } = field.dataset;
  if (type === "boolean") return field.checked;
  if (field.matches("fieldset")) return Array.from(field.querySelectorAll(":checked"), ({ value }) => value);
  if (type === "list") return field.value.split("\n").map((line) => line.trim()).filter(Boolean);
  if (group === "notify") return field.valueAsNumber;
  return field.value || (type.startsWith("text") ? "" : null);
}

function values(form) {
  return new Map(Array.from(form?.querySelectorAll("[data-key]") ?? [], (field) => [field, valueOf(field)]));
}

// What the person has not touched is left out, so that the manifest's own value stays in force.
function watch(form) {
  const shown = values(form);
  return () => [...values(form)].filter(([field, value]) => JSON.stringify(value) !== JSON.stringify(shown.get(field)));
}

const entries = (changed) => Object.fromEntries(changed.map(([field, value]) => [field.dataset.key, value]));

const changedInputs = watch(byId("run-form"));
byId("run-form")?.addEventListener("api:prepare", ({ detail, target }) => {
  const unticked = [...values(target)].filter(([, value]) => value === false); // that is an answer too
  detail.body = { inputs: entries([...unticked, ...changedInputs()]) };
});

for (const form of [byId("settings-form"), byId("schedule-form")].filter(Boolean)) {
  const changed = watch(form);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const among = (group) => entries(changed().filter(([field]) => field.dataset.group === group));
    whileBusy(form, () => grant("configure", pack, { overrides: { ...among(undefined), settings: among("settings"), notify: among("notify") } }));
  });
}

// The schedule's preview

let previews = 0;
let timer;

async function firings() {
  const patterns = valueOf(byId("patterns"));
  if (!patterns.length) return element("p", { className: "muted" }, "None. It has no schedule.");
  const query = new URLSearchParams([...patterns.map((pattern) => ["schedule", pattern]), ["timezone", byId("zone").value.trim() || "UTC"]]);
  const { firings } = await call("GET", `/api/pack-firings?${query}`);
  // Mind's own wall time and offset are shown, since this browser may know the zone differently, or not at all.
  const format = new Intl.DateTimeFormat(undefined, { weekday: "short", year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZone: "UTC" });
  const line = (at) => element("li", {}, element("time", { dateTime: at }, format.format(new Date(`${at.slice(0, 19)}Z`))), element("span", { className: "muted" }, ` UTC${at.slice(19).replace("Z", "")}`));
  return element("ol", { className: "rights" }, ...firings.map(line));
}

async function preview() {
  const mine = ++previews;
  const shown = await firings().catch((error) => element("p", { className: "note bad verbatim" }, explain(error)));
  if (mine === previews) byId("firings").replaceChildren(shown);
}

byId("zones")?.append(...Intl.supportedValuesOf("timeZone").map((value) => element("option", { value })));
byId("schedule-form")?.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(preview, TYPING_MS);
});

// Secrets. Neither these nor the webhook's go through the stored outbox, and each leaves the page with its dialog.

const secret = byId("secret-form");
secret?.closest("dialog").addEventListener("close", () => {
  secret.reset();
  secret.querySelector(".form-error")?.remove();
});
secret?.addEventListener("submit", (event) => {
  event.preventDefault();
  whileBusy(secret, async () => {
    const { secret: name, value } = Object.fromEntries(new FormData(secret));
    await call("PUT", `${address}/secrets/${name}`, { value: value.replace(/\n$/, "") }, keyed());
    secret.closest("dialog").close();
    toast(`Saved ${name}`);
  });
});

async function webhook(rotate) {
  if (rotate && !(await confirmed("The present secret stops working at once.", "Replace it"))) return;
  const { url, secret, warnings } = await call("POST", `${address}/webhook`, { rotate }, keyed());
  byId("webhook-url").textContent = url;
  byId("webhook-secret").textContent = secret;
  byId("webhook-warnings").replaceChildren(...warnings.map((text) => element("p", { className: "note warn" }, text.replaceAll("`", ""))));
  if (!rotate) show(byId("webhook"));
}

byId("webhook")?.addEventListener("close", () => byId("webhook-secret").replaceChildren());

document.addEventListener("click", ({ target }) => {
  const [hook, preset] = [target.closest("[data-webhook]"), target.closest("[data-pattern]")];
  if (hook) whileBusy(hook, () => webhook(hook.dataset.webhook === "rotate"));
  if (preset) byId("patterns").value = preset.dataset.pattern;
  if (preset || target.closest('[data-open="scheduling"]')) preview();
});
