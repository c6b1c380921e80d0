// Toasts, dialogs, announcements, and building elements from text.

const TOAST_MS = 4000;
const MOST_TOASTS = 3;

/** An element with these properties. Strings among the children become text, never HTML. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export function button(label, onclick, className = "button quiet") {
  return element("button", { type: "button", className, onclick }, label);
}

/** `name` is one of the icons that the layout holds as a template. */
export function iconButton(name, label, onclick) {
  const made = button(document.getElementById(`icon-${name}`).content.cloneNode(true), onclick, "button quiet round");
  made.setAttribute("aria-label", label);
  return made;
}

/** An error's cause and next step. */
export function explain(error) {
  return [error.message, error.advice].filter(Boolean).join("\n");
}

/** Good news goes away by itself, and bad news when it is dismissed. */
export function toast(text, { bad = false } = {}) {
  const shelf = document.getElementById("toasts");
  const home = document.querySelector("dialog[open]") ?? document.body; // a dialog covers all that is outside it
  if (shelf.parentNode !== home) {
    home.append(shelf);
    home.addEventListener("close", () => document.body.append(shelf), { once: true });
  }
  const made = element("div", { className: bad ? "toast bad" : "toast" }, element("p", {}, text));
  made.append(iconButton("close", "Dismiss", () => made.remove()));
  [...shelf.children].find((other) => other.textContent === text)?.remove();
  shelf.append(made);
  if (shelf.children.length > MOST_TOASTS) shelf.firstChild.remove();
  if (!bad) setTimeout(() => made.remove(), TOAST_MS);
}

/** For screen readers only. */
export function announce(text) {
  const line = element("p", {}, text);
  document.getElementById("announcer").append(line);
  setTimeout(() => line.remove(), 10_000);
}

/** Whether the person agreed. */
export function confirmed(text, action = "Continue") {
  const dialog = document.getElementById("confirm");
  if (dialog.open) return Promise.resolve(false);
  document.getElementById("confirm-text").textContent = text;
  document.getElementById("confirm-yes").textContent = action;
  dialog.returnValue = "";
  show(dialog);
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    toast("Copied");
  } catch {
    toast("This browser did not allow copying. Select the text instead.", { bad: true });
  }
}

export function base64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

let shownAt = -Infinity;

export function show(dialog) {
  shownAt = performance.now();
  dialog.showModal();
}

// The second half of a double tap must not land on the dialog that the first half opened.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && performance.now() - shownAt < 500) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}, true);

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-open]");
  if (target.matches("dialog") || target.closest("[data-close]")) target.closest("dialog").close();
  if (opener) show(document.getElementById(opener.dataset.open));
  const copier = target.closest("[data-copy]");
  if (copier) copy(document.getElementById(copier.dataset.copy).textContent);
});
