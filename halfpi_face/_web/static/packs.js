// Installing, enabling and updating a pack. Each shows Mind's review first, and grants only what was shown.
// None of it goes through the stored outbox: consent is for now, and an upload is large.
//
//   data-grant="install|enable|update"   with data-listed="CATALOGUE/PACK", data-pack="PACK" or both
//   data-upload                          pick files; with data-pack they are its new version
//   data-sign="PACK"                     sign its grant, for the Hands that want signatures

import { call } from "./api.js";
import { whileBusy } from "./forms.js";
import { random } from "./identity.js";
import { base64, element, show } from "./ui.js";

const PACK_BYTES = 4 * 1024 * 1024;
const MANIFEST = /(^|\.)hand\.toml(\.txt)?$/i;
const VERBS = { install: "Grant and install", enable: "Grant and enable", update: "Grant and update", configure: "Grant and save", sign: "Sign for 90 days" };

const [form, picker] = ["grant", "pack-files"].map((id) => document.getElementById(id));
let granted, uploader;

/** `change` has the content and the overrides. Settings that widen nothing are saved without a question. */
export async function grant(action, pack, change = {}) {
  const review = await call("POST", "/api/pack-reviews", { ...change, pack, update: action === "update" });
  const own = `/api/packs/${encodeURIComponent(review.name)}`;
  const zone = ["install", "enable"].includes(action) && { timezone: Intl.DateTimeFormat().resolvedOptions().timeZone };
  const [method, url] = { install: ["POST", "/api/packs"], configure: ["PATCH", own] }[action] ?? ["POST", `${own}/${action}`];
  const headers = { "Idempotency-Key": random(16) };
  granted = async () => {
    await call(method, url, { ...change, ...zone, shown: review.shown }, headers);
    location.assign(own.replace("/api", ""));
  };
  if (action === "configure" && !review.more.length) return granted();
  present(review, action);
}

async function sign(pack) {
  const url = `/api/packs/${pack}/grant`;
  const review = await call("GET", url);
  granted = async () => {
    await call("POST", url, { shown: review.shown }, { "Idempotency-Key": random(16) });
    form.closest("dialog").close();
  };
  present(review, "sign");
}

function present(review, action) {
  const list = (heading, lines = [], tone = "") =>
    lines.length ? [element("h3", { className: "section-title" }, heading), element("ul", { className: `rights small ${tone}` }, ...lines.map((line) => element("li", {}, line)))] : [];
  const replaces = review.installed && review.installed !== review.digest && " It replaces the installed pack of that name, and gets its settings and secrets.";
  const about = [element("strong", {}, `${review.name} ${review.version ?? ""}`.trim()), ` (${review.digest.slice(0, 12)}) asks for these rights.`, replaces];
  document.getElementById("grant-about").replaceChildren(...about.filter(Boolean));
  document.getElementById("grant-lines").replaceChildren(
    ...list("More than it has now", review.more, "warn"),
    ...list("All that it may do", review.rights),
    ...list("Signed for", review.places),
    ...list("Changed files", review.installed ? review.changed_files : []),
    ...list("Warnings", review.warnings, "warn"),
  );
  document.getElementById("grant-yes").textContent = VERBS[action];
  form.querySelector(".form-error")?.remove();
  show(form.closest("dialog"));
}

async function uploaded(chosen) {
  const manifests = chosen.length === 1 ? chosen : chosen.filter(({ name }) => MANIFEST.test(name));
  if (manifests.length !== 1) throw new Error("Choose one HAND.toml, with its PROMPT.md and other files if it has any.");
  if (chosen.reduce((sum, { size }) => sum + size, 0) > PACK_BYTES) throw new Error("A pack’s files may have 4 MiB together. Choose only its own.");
  const named = (name) => name.replace(/^(prompt|skill)\.md$/i, (_, stem) => `${stem.toUpperCase()}.md`);
  const others = chosen.filter((file) => file !== manifests[0]).map(async (file) => [named(file.name), await base64(file)]);
  return { manifest: await base64(manifests[0]), files: Object.fromEntries(await Promise.all(others)) };
}

form?.addEventListener("submit", (event) => {
  event.preventDefault();
  whileBusy(form, granted);
});

picker?.addEventListener("change", () => {
  const [chosen, { pack }] = [[...picker.files], uploader.dataset];
  picker.value = "";
  if (chosen.length) whileBusy(uploader, async () => grant(pack ? "update" : "install", pack, await uploaded(chosen)));
});

document.addEventListener("click", ({ target }) => {
  const source = target.closest("[data-grant], [data-upload], [data-sign]");
  if (!source) return;
  const { grant: action, pack, listed } = source.dataset;
  if (action) return whileBusy(source, () => grant(action, pack, { listed }));
  if (source.dataset.sign) return whileBusy(source, () => sign(source.dataset.sign));
  uploader = source;
  picker.click();
});
