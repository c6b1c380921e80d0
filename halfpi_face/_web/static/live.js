// The page's one stream, open while the page is visible, and the banner that says when it is not flowing.
//
// On the document it fires `live:before` and `live:after` around each update, and `live:news` for what should be told.
// `detail` of `live:after` lists the elements that changed.

import { flush, noteEpoch } from "./api.js";
import { credentials, notePins } from "./identity.js";
import { morph } from "./morph.js";
import { element } from "./ui.js";

const SILENCE_MS = 30_000;
const RETRY_MS = [250, 1000, 2000, 4000];
const BANNERS = {
  offline: "You are offline. What you send will wait.",
  unreachable: "Half-Pi cannot be reached. Trying again…",
  mind: "Mind is out of reach. Trying again…",
};

let url = document.body.dataset.stream;
let controller, timer;
let failures = 0;

/** Show this page as another URL renders it, without leaving it. A link with `data-follow` does so. */
export function follow(next) {
  url = next;
  connect();
}

function disconnect() {
  clearTimeout(timer);
  controller?.abort();
  controller = undefined;
}

async function connect() {
  disconnect();
  if (document.hidden || !url) return;
  const mine = (controller = new AbortController());
  let trouble = "unreachable";
  try {
    trouble = (await read(mine)) ?? trouble;
  } catch (error) {
    if (!["AbortError", "TypeError"].includes(error.name)) console.error(error);
  }
  if (controller !== mine) return;
  if (trouble === "refused") return location.reload(); // the page that comes instead says why
  if (failures || !navigator.onLine) show(navigator.onLine ? trouble : "offline");
  timer = setTimeout(connect, RETRY_MS[Math.min(failures++, RETRY_MS.length - 1)]);
}

async function read(mine) {
  const watch = () => {
    clearTimeout(timer);
    timer = setTimeout(() => mine.abort(), SILENCE_MS);
  };
  watch();
  const headers = { Accept: "text/event-stream", ...credentials({ secret: false }) };
  const response = await fetch(url, { headers, signal: mine.signal, cache: "no-store", redirect: "manual" });
  if (response.type === "opaqueredirect" || [401, 403, 404].includes(response.status)) return leaving() ? undefined : "refused";
  if (!response.headers.get("Content-Type")?.startsWith("text/event-stream")) return response.status === 503 ? "mind" : undefined;
  notePins(response);
  noteEpoch(response);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const sent = new Map();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    watch();
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const line of lines.filter((each) => each.startsWith("data: "))) {
      const message = JSON.parse(line.slice("data: ".length));
      if (message.away) return (failures ||= 1), "mind";
      update(message, sent);
    }
  }
}

/** A change made here, such as deleting what the page shows, is about to lead elsewhere. */
function leaving() {
  return document.querySelector("[aria-busy][data-then]");
}

function update({ regions, news }, sent) {
  const focused = document.activeElement;
  const changed = [];
  document.dispatchEvent(new Event("live:before"));
  for (const [id, head, tail, middle] of regions) {
    const last = sent.get(id) ?? "";
    const html = last.slice(0, head) + middle + last.slice(last.length - tail);
    sent.set(id, html);
    const region = document.getElementById(id);
    if (!region) continue;
    morph(region, element("template", { innerHTML: html }).content.firstElementChild);
    changed.push(region);
  }
  if (!focused.isConnected && document.activeElement === document.body) document.getElementById("main").focus({ preventScroll: true });
  if (failures || document.body.dataset.link !== "live") flush();
  failures = 0;
  show("live");
  document.dispatchEvent(new CustomEvent("live:after", { detail: changed }));
  for (const detail of news) document.dispatchEvent(new CustomEvent("live:news", { detail }));
}

function show(state) {
  if (document.body.dataset.link === state) return;
  document.body.dataset.link = state;
  document.body.classList.toggle("offline", state !== "live");
  document.getElementById("banner").textContent = BANNERS[state] ?? "";
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-follow]");
  if (!link) return;
  event.preventDefault();
  follow(link.href);
});
document.addEventListener("visibilitychange", connect);
addEventListener("online", connect);
addEventListener("offline", () => {
  show("offline");
  connect(); // a server on this very machine is still there
});
addEventListener("pagehide", disconnect);
addEventListener("pageshow", ({ persisted }) => persisted && connect());
connect();
