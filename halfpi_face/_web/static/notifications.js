// Adding and testing targets. Neither goes through the stored outbox: a URL is a secret, and a test would hold it up.

import { call } from "./api.js";
import { fields, whileBusy } from "./forms.js";
import { random } from "./identity.js";
import { toast } from "./ui.js";

const form = document.getElementById("target-form");
let key = random(16); // the same until the form changes, so that trying again adds nothing twice

form?.addEventListener("input", () => (key = random(16)));
form?.closest("dialog").addEventListener("close", () => {
  form.reset();
  form.querySelector(".form-error")?.remove();
});
form?.addEventListener("submit", (event) => {
  event.preventDefault();
  whileBusy(form, async () => {
    const body = fields(form);
    if (!body.kinds) throw new Error("Choose at least one thing to be told of.");
    if (!form.querySelector('[name="kinds[]"]:not(:checked)')) delete body.kinds; // all, later ones too
    const target = await call("POST", "/api/notifications", body, { "Idempotency-Key": key });
    form.closest("dialog").close();
    toast(`Added ${target.name}. Send it a test.`);
  });
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-test]");
  if (!button) return;
  whileBusy(button, async () => {
    const { name, sent, reason } = await call("POST", button.dataset.test);
    toast(sent ? `Sent to ${name}.` : `Not sent to ${name}. ${reason}`, { bad: !sent });
  });
});
