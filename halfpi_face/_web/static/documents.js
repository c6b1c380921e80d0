// Adding documents. Uploads don't go through the stored outbox: they are large, and repeating one is harmless.

import { call } from "./api.js";
import { fields, report } from "./forms.js";
import { random } from "./identity.js";
import { base64, element, explain } from "./ui.js";

const PIECE_BYTES = 1024 * 1024;
const FILE_BYTES = 50 * 1024 * 1024;
const MOST_FILES = 5000;
const RETRY_MS = [1000, 2000, 4000, 8000];
// What a folder gives, as in halfpi_core/documents.
const NAMED = /(\.(md|markdown|mdx|txt|text|rst|adoc|org|x?html?|pdf|doc[xm]?|rtf|odt|pages|wps|epub|pptx?|xlsx?|mht)|\/(readme|changelog|notes|todo))$/i;
const PASSED_OVER = /\/(\.|~\$|(node_modules|bower_components|vendor|third[_-]party|site-packages|venv|__pycache__|__MACOSX|\$RECYCLE\.BIN)\/)/;

const byId = (id) => document.getElementById(id);
const [form, panel, state, bar, skipped] = ["add-form", "upload", "upload-state", "upload-bar", "upload-skipped"].map(byId);
let queue = Promise.resolve();

function begin() {
  panel.hidden = bar.hidden = false;
  skipped.replaceChildren();
}

function note({ name, status, reason }, counts) {
  counts[status] = (counts[status] ?? 0) + 1;
  if (status === "skipped") skipped.append(element("li", {}, element("strong", {}, `Skipped ${name}:`), ` ${reason}`));
}

function end(counts, ...further) {
  const said = Object.entries(counts).filter(([, count]) => count).map(([status, count]) => `${count} ${status}`);
  state.textContent = [`${said.join(", ") || "No documents"}.`, ...further].filter(Boolean).join(" ");
  bar.hidden = true;
}

async function upload(project, file, name, before) {
  if (file.size > FILE_BYTES) return { name, status: "skipped", reason: "It is over the limit of 50 MiB. Split it." };
  const id = random(16);
  for (let offset = 0, failures = 0; ; ) {
    const more = offset + PIECE_BYTES < file.size;
    try {
      const data = await base64(file.slice(offset, offset + PIECE_BYTES));
      const body = { project, name, data, upload: id, offset, more };
      const answer = await call("POST", "/api/documents", body, { "Idempotency-Key": `${id}-${offset}` });
      if (!more) return answer.file;
      bar.value = before + (offset += PIECE_BYTES);
    } catch (error) {
      if (error instanceof DOMException) return { name, status: "skipped", reason: "The browser cannot read it." };
      if (error.status === 400) return { name, status: "skipped", reason: error.message };
      if (!(error.passing || error.code === "conflict") || failures === RETRY_MS.length) throw error;
      if (error.code === "conflict") offset = 0;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS[failures++]));
    }
  }
}

async function uploadAll(project, chosen) {
  const files = chosen.filter(({ webkitRelativePath: path }) => !path || (NAMED.test(path) && !PASSED_OVER.test(path)));
  const counts = {};
  begin();
  if (files.length > MOST_FILES) return end(counts, `That is over the limit of ${MOST_FILES} documents. Choose fewer.`);
  bar.max = files.reduce((sum, file) => sum + file.size, 1);
  let sent = 0;
  for (const [index, file] of files.entries()) {
    const name = file.webkitRelativePath || file.name;
    state.textContent = `Reading ${index + 1} of ${files.length}: ${name}`;
    bar.value = sent;
    try {
      note(await upload(project, file, name, sent), counts);
    } catch (error) {
      return end(counts, `It stopped at ${name}. ${explain(error)} Choose the files again to add the rest.`);
    }
    sent += file.size;
  }
  const passed = chosen.length - files.length;
  end(counts, passed && `Passed over ${passed} hidden, vendored or other files.`);
}

byId("filter")?.addEventListener("change", ({ currentTarget }) => currentTarget.requestSubmit());
form?.addEventListener("click", ({ target }) => byId(target.closest("[data-pick]")?.dataset.pick)?.click());
form?.addEventListener("change", ({ target }) => {
  if (target.type !== "file" || !target.files.length) return;
  const [project, files] = [form.elements.project.value, [...target.files]];
  target.value = "";
  form.closest("dialog").close();
  queue = queue.then(() => uploadAll(project, files));
});
form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.hasAttribute("aria-busy")) return;
  form.setAttribute("aria-busy", "true");
  try {
    const { place, ...rest } = fields(form);
    const { files, waiting } = await call("POST", "/api/document-sources", { ...place, ...rest, wait: false });
    if (!waiting && files.length === 1 && files[0].status === "skipped") throw new Error(files[0].reason);
    form.closest("dialog").close();
    const counts = { "found to read": waiting };
    begin();
    files.forEach((file) => note(file, counts));
    end(counts);
  } catch (error) {
    report(error, form);
  }
  form.removeAttribute("aria-busy");
});
addEventListener("beforeunload", (event) => !panel.hidden && !bar.hidden && event.preventDefault());
