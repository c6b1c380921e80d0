// The box that a message is written in. Its text and images outlive the page until they are in the outbox.

import { discard, send } from "./api.js";
import { prepared, thumbnail } from "./images.js";
import { drafts } from "./store.js";
import { announce, element, explain, iconButton, toast } from "./ui.js";

const MOST_IMAGES = 8;
const MOST_CHARS = 1_000_000;

/**
 * `name` tells this draft from others. `request(text, images)` gives the URL and the body to post.
 * `sending` is called when a message has left the box, and `sent(answer)` when Mind has it.
 */
export function compose(form, name, { request, sending, sent }) {
  const [text, list, files] = ["text", "attachments", "files"].map((id) => document.getElementById(id));
  const key = `halfpi.draft.${name}`;
  let images = [];
  let storing = false;
  let attaching = drafts.get(key).then((draft) => setImages(draft?.images ?? [], false), () => {});

  function fit() {
    const height = form.style.minHeight;
    form.style.minHeight = `${form.offsetHeight}px`; // or the page would jump while the box is measured
    text.style.height = "auto";
    text.style.height = `${text.scrollHeight}px`;
    form.style.minHeight = height;
    form.classList.toggle("filled", Boolean(text.value.trim() || images.length));
    form.classList.toggle("pictured", images.length > 0);
  }

  function remember() {
    fit();
    try {
      if (text.value) localStorage.setItem(key, text.value);
      else localStorage.removeItem(key);
    } catch {
      toast("This browser has no room to keep the draft, so a reload would lose it.", { bad: true });
    }
  }

  function setImages(all, store = true) {
    images = all;
    const remove = (image) => setImages(images.filter((other) => other !== image));
    list.replaceChildren(...all.map((image, at) => element("li", {}, thumbnail(image), iconButton("close", `Remove image ${at + 1}`, () => remove(image)))));
    fit();
    if (store) return all.length ? drafts.put({ key, images }) : drafts.remove(key);
  }

  function attach(given) {
    for (const file of given) {
      attaching = attaching
        .then(async () => {
          if (images.length >= MOST_IMAGES) throw new Error(`A message takes at most ${MOST_IMAGES} images.`);
          const image = await prepared(file);
          await setImages([...images, image]);
          announce(`Added ${file.name}`);
        })
        .catch((error) => toast(error.message, { bad: true }));
    }
  }

  async function submit() {
    if (storing) return;
    storing = true;
    await attaching;
    const words = text.value;
    if (!words.trim() || words.length > MOST_CHARS) {
      storing = false;
      if (words.trim()) toast(`A message takes at most ${MOST_CHARS.toLocaleString()} characters.`, { bad: true });
      else if (images.length) toast("Say what to do with the image.");
      return text.focus();
    }
    const stored = () => {
      text.value = text.value.startsWith(words) ? text.value.slice(words.length) : text.value;
      remember();
      setImages([]);
      storing = false;
      sending?.();
    };
    try {
      const answer = await send("POST", ...request(words, images), { label: words, keep: true, stored });
      sent?.(answer);
    } catch (error) {
      if (error.code !== "storage") return; // a refusal shows with the message, which the outbox keeps
      storing = false;
      toast(explain(error), { bad: true });
    }
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  text.addEventListener("input", remember);
  text.addEventListener("keydown", (event) => {
    const keyboard = matchMedia("(pointer: fine)").matches || event.ctrlKey || event.metaKey; // on a phone, Enter is a new line
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229 || !keyboard) return;
    event.preventDefault();
    submit();
  });
  text.addEventListener("paste", (event) => {
    if (event.clipboardData.types.includes("text/plain") && event.clipboardData.types.includes("text/html")) return; // cells or paragraphs, with a picture of them
    if (event.clipboardData.files.length) event.preventDefault();
    attach([...event.clipboardData.files]);
  });
  document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  document.addEventListener("drop", (event) => {
    if (event.dataTransfer.files.length) event.preventDefault();
    attach([...event.dataTransfer.files]);
  });
  document.getElementById("attach").onclick = () => files.click();
  document.getElementById("send").onmousedown = (event) => event.preventDefault(); // the keyboard stays up
  files.onchange = () => {
    attach([...files.files]);
    files.value = "";
  };
  document.addEventListener("unsent:edit", async ({ detail: item }) => {
    text.value = [item.body.text, text.value].filter(Boolean).join("\n\n");
    remember();
    text.focus();
    await setImages([...(item.body.images ?? []), ...images]);
    discard(item.key);
  });
  addEventListener("storage", (event) => {
    if (event.key !== key) return;
    text.value = event.newValue ?? "";
    fit();
  });
  addEventListener("resize", fit);

  text.value ||= localStorage.getItem(key) ?? "";
  remember();
  if (matchMedia("(pointer: fine)").matches) text.focus({ preventScroll: true });
}

/** Offer only the workspaces and agents of the Hand that is chosen. */
export function narrow(form) {
  const hand = form.elements.hand?.value;
  for (const option of form.querySelectorAll("option[data-hands]")) {
    option.hidden = option.disabled = Boolean(hand) && !option.dataset.hands.split(" ").includes(hand);
    if (option.hidden && option.selected) option.parentElement.value = "";
  }
}

// For a pack that a request drafts.
export const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
