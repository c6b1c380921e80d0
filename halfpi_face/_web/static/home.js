// The list of conversations: searching as one types, and starting a new one.

import { compose, narrow, timezone } from "./composer.js";
import { fields } from "./forms.js";
import { follow } from "./live.js";

const TYPING_MS = 200;
const CHOSEN = "halfpi.chosen";

const search = document.getElementById("search");
const form = document.getElementById("composer");
let timer;

function find() {
  const words = search.elements.search.value.trim();
  const url = words ? `/?${new URLSearchParams({ search: words })}` : "/";
  clearTimeout(timer);
  history.replaceState(null, "", url);
  follow(url);
}

search.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(find, TYPING_MS);
});
search.addEventListener("submit", (event) => {
  event.preventDefault();
  find();
});

function options() {
  const { text, ...chosen } = fields(form);
  return chosen;
}

function summarise() {
  narrow(form);
  const { worktree, ...chosen } = options();
  document.getElementById("chosen").textContent = [...Object.values(chosen), worktree && "worktree"].filter(Boolean).join(" · ") || "Options";
}

function choose(chosen) {
  for (const [name, value] of Object.entries(chosen)) {
    const field = form.elements[name];
    if (field?.type === "checkbox") field.checked = value;
    else if (field && [...field.options].some((option) => option.value === value)) field.value = value;
  }
}

if (form) {
  // The options belong to the draft. Only the place carries over to the next task, and never a mode.
  const kept = JSON.parse(localStorage.getItem(CHOSEN) ?? "{}");
  const { project } = form.dataset;
  choose(project && project !== kept.project ? { project } : kept);
  summarise();
  form.addEventListener("change", () => {
    summarise();
    localStorage.setItem(CHOSEN, JSON.stringify(options()));
  });
  document.addEventListener("live:after", summarise);
  compose(form, "new", {
    request: (text, images) => ["/api/turns", { ...options(), text, images, timezone }],
    sending() {
      const { project, hand, workspace } = options();
      localStorage.setItem(CHOSEN, JSON.stringify({ project, hand, workspace }));
      choose({ mode: "", model: "", agent: "", worktree: false });
      summarise();
    },
    sent: ({ conversation }) => form.classList.contains("filled") || location.assign(`/c/${conversation}`),
  });
}
