// The one way from a page to the API.
//
//   await call("GET", "/api/hands")           one attempt
//   await send("POST", "/api/turns", {text})  a change: stored under an idempotency key, and tried until it is answered
//
// Both give the answer's JSON or throw an ApiError. Changes go out in order, from whichever tab is open.

import { credentials, notePins, random } from "./identity.js";
import { drafts, outbox } from "./store.js";

export { ensureSecret, pins, setPins } from "./identity.js";

const ATTEMPT_MS = 30_000;
const SLOWEST_BYTES_PER_MS = 10;
const RETRY_MS = [500, 1000, 2000, 4000, 8000];
const STALE_MS = 24 * 3600 * 1000; // what has waited for longer is not sent without asking
const MOST_WAITING = 100;

export class ApiError extends Error {
  /** `passing` says that it was the way to Mind that failed, so that the same request may yet succeed. */
  constructor({ code, message, advice = "", status = 0, passing = false }) {
    super(message);
    Object.assign(this, { code, advice, status, passing });
  }
}

/** Fires `change` when the outbox has changed, in this tab or another. */
export const changes = new EventTarget();

const tabs = new BroadcastChannel("halfpi");
const listeners = new Map(); // by key, the promises that this tab has handed out
const device = document.body.dataset.device;
let epoch = document.body.dataset.epoch; // a change carries it, so that a Mind restored since does not do it again
let failures = 0;
let latest = 0;
let timer;

export function noteEpoch(response) {
  epoch = response.headers.get("Halfpi-Epoch") ?? epoch;
}

export async function call(method, url, body, headers = {}, patienceMs = ATTEMPT_MS) {
  const text = body === undefined ? undefined : JSON.stringify(body);
  let response, answer;
  try {
    response = await fetch(url, {
      method,
      body: text,
      headers: { ...credentials(), ...(text && { "Content-Type": "application/json" }), ...headers },
      signal: AbortSignal.timeout(patienceMs + Math.ceil((text?.length ?? 0) / SLOWEST_BYTES_PER_MS)),
    });
    answer = await response.text();
  } catch {
    throw new ApiError({ code: "offline", message: "Half-Pi cannot be reached.", advice: "Check the connection.", passing: true });
  }
  notePins(response);
  noteEpoch(response);
  const { status, ok } = response;
  const json = response.headers.get("Content-Type")?.includes("json") && answer ? JSON.parse(answer) : null;
  if (ok && (json !== null || !answer || answer === "null")) return json;
  if (json?.error) throw new ApiError({ ...json.error, status, passing: status === 408 || response.headers.has("Retry-After") });
  const message = `Something on the way to Half-Pi answered with the status ${status}.`;
  throw new ApiError({ code: "proxy", status, message, passing: ok || status >= 502 });
}

/**
 * `label` names it while it waits. With `keep`, it stays in the outbox if it is refused, so that its text is not lost.
 * `stored` is called once a reload can no longer lose it. `settles` is a path such as `TURN/APPROVAL/`: this change takes
 * the place of those that wait under it, since only the person's last word counts.
 */
export async function send(method, url, body, { label = "A change", keep = false, stored, settles } = {}) {
  latest = Math.max(latest + 1, Date.now());
  const item = { key: random(16), at: latest, method, url, body, label, keep, settles, device, epoch, page: location.pathname };
  let answered;
  try {
    await exclusively("halfpi.adding", async () => {
      const all = (await outbox.all()).filter((other) => !other.error);
      if (all.length >= MOST_WAITING) throw new Error(`${MOST_WAITING} changes are waiting already`);
      const twin = !keep && all.find((other) => intention(other) === intention(item));
      answered = listen(twin ? twin.key : item.key);
      const overruled = (await outbox.all()).filter((other) => settles && other.settles?.startsWith(settles) && other.key !== twin?.key);
      for (const other of overruled) await discard(other.key);
      if (!twin) await outbox.put(item);
    });
  } catch (error) {
    throw new ApiError({ code: "storage", message: `This browser could not store the request: ${error.message}.`, advice: "Nothing was sent." });
  }
  stored?.();
  announce({});
  flush();
  return answered;
}

/** What waits to be sent, or was refused and has an `error`, oldest first. */
export async function waiting() {
  return (await outbox.all()).sort((one, other) => one.at - other.at);
}

/** Stop trying. An attempt whose answer was lost may have arrived all the same. */
export async function discard(key) {
  await outbox.remove(key);
  announce({ key, error: { code: "discarded", message: "It was not sent." } });
}

/** Try a refused one again. It keeps its key, so it happens at most once unless a restore has lost that key. */
export async function retry(item) {
  await outbox.put({ ...item, error: undefined, at: Date.now(), device, epoch });
  announce({});
  flush();
}

/** For signing out: leave nothing of this device in the browser. */
export async function forget() {
  Object.keys(localStorage).filter((key) => key.startsWith("halfpi.")).forEach((key) => localStorage.removeItem(key));
  await Promise.all([outbox.clear(), drafts.clear()]);
}

export async function flush() {
  clearTimeout(timer);
  if (!device) return;
  await exclusively("halfpi.sending", async () => {
    for (let item; (item = (await waiting()).find((each) => !each.error)); ) {
      if (!(await attempt(item))) {
        clearTimeout(timer);
        timer = setTimeout(flush, RETRY_MS[Math.min(failures++, RETRY_MS.length - 1)]);
        return;
      }
      failures = 0;
    }
  });
}

async function attempt(item) {
  const { key } = item;
  try {
    if (Date.now() - item.at > STALE_MS) throw new ApiError({ code: "stale", message: "It has waited for more than a day." });
    if (item.device !== device) throw new ApiError({ code: "stale", message: "It is from before this browser was paired again." });
    const answer = await call(item.method, item.url, item.body, { "Idempotency-Key": key, "Halfpi-Epoch": item.epoch ?? "" });
    await outbox.remove(key);
    announce({ key, answer });
  } catch (failure) {
    if (failure.passing) return false;
    const error = { code: failure.code, message: failure.message, advice: failure.advice, status: failure.status };
    const heard = listeners.has(key) && !item.keep;
    await (heard ? outbox.remove(key) : outbox.put({ ...item, error }));
    announce({ key, error });
  }
  return true;
}

function intention({ method, url, body }) {
  return JSON.stringify([method, url, body]);
}

function listen(key) {
  if (!listeners.has(key)) {
    const listener = {};
    listener.promise = new Promise((resolve, reject) => Object.assign(listener, { resolve, reject }));
    listeners.set(key, listener);
  }
  return listeners.get(key).promise;
}

function announce(news) {
  tabs.postMessage(news);
  hear(news);
}

function hear({ key, answer, error }) {
  const listener = listeners.get(key);
  listeners.delete(key);
  if (error) listener?.reject(new ApiError(error));
  else listener?.resolve(answer);
  changes.dispatchEvent(new Event("change"));
}

let queue = Promise.resolve();

/** Without Web Locks two tabs may both send a change, which its key makes harmless. */
function exclusively(name, work) {
  return navigator.locks ? navigator.locks.request(name, work) : (queue = queue.then(work, work));
}

tabs.onmessage = ({ data }) => hear(data);
addEventListener("online", flush);
document.addEventListener("visibilitychange", () => document.hidden || flush());
flush();
