// A conversation: keeping the reader's place, sending, and telling a screen reader what has come.

import { compose, narrow, timezone } from "./composer.js";
import { reportLooking } from "./looking.js";
import { announce } from "./ui.js";

const END_PX = 60;
const SPOKEN_CHARS = 600;

const [talk, form, settings, latest] = ["talk", "composer", "settings-form", "latest"].map((id) => document.getElementById(id));
const { conversation } = talk.dataset;
const page = document.documentElement;

// The page follows the end until the reader leaves it. From then on, what they are reading stays where it is.
let following = true;
let lastY = 0;
let anchor;

function toEnd() {
  following = latest.hidden = true;
  scrollTo(0, page.scrollHeight);
  lastY = scrollY;
}

function noticeScroll() {
  if (page.scrollHeight - scrollY - innerHeight < END_PX) following = true;
  else if (scrollY < lastY) following = false;
  lastY = scrollY;
  latest.hidden = following;
}

addEventListener("scroll", noticeScroll, { passive: true });
talk.addEventListener("click", ({ target }) => target.closest("#transcript summary, [data-follow]") && (following = false));
latest.onclick = toEnd;

document.addEventListener("live:before", () => {
  noticeScroll();
  const entry = following ? null : [...document.getElementById("transcript").children].find((each) => each.getBoundingClientRect().bottom > 0);
  anchor = entry && { entry, top: entry.getBoundingClientRect().top };
});

document.addEventListener("live:after", () => {
  const moved = anchor?.entry.isConnected ? anchor.entry.getBoundingClientRect().top - anchor.top : 0;
  if (following) toEnd();
  else if (moved) scrollBy(0, moved);
  document.title = `${document.querySelector("h1").textContent} · Half-Pi`;
});

history.scrollRestoration = "manual";
const resized = new ResizeObserver(() => (following ? toEnd() : noticeScroll()));
resized.observe(document.body);
addEventListener("resize", () => following && toEnd());

document.addEventListener("live:news", ({ detail }) => {
  const said = document.getElementById(detail.entry)?.querySelector(".prose, .card h2, .verdict");
  if (said) announce(said.textContent.slice(0, SPOKEN_CHARS));
});

if ("looking" in talk.dataset) reportLooking(conversation, () => following);

if (form) {
  compose(form, conversation, {
    request: (text, images) =>
      form.elements.timing?.value === "steer" && !images.length
        ? [`/api/conversations/${conversation}/steer`, { text, timezone }]
        : ["/api/turns", { conversation, text, images, timezone }],
    sending: toEnd,
  });
}

if (settings) {
  settings.addEventListener("change", () => narrow(settings));
  document.addEventListener("click", ({ target }) => {
    if (!target.closest("[data-open=settings]")) return;
    settings.reset();
    narrow(settings);
  });
  // Only what was changed is sent: naming the project again would also bring back its mode and its place.
  settings.addEventListener("api:prepare", ({ detail: { body } }) => {
    for (const [name, value] of Object.entries(body)) {
      const field = settings.elements[name];
      if (value === (field.defaultValue ?? field.querySelector("[selected]")?.value)) delete body[name];
    }
  });
}
