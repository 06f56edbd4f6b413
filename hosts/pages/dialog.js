// A question that must be answered before something is done.

import { Problem } from "./api.js";
import { el } from "./parts.js";

/**
 * Say what will happen, and return whether the person went ahead.
 * With `perform`, that is awaited first, and if the server refuses it the dialog stays open and says why.
 */
export function askFirst({ title, effects, fields = [], verb, isDangerous = false, perform }) {
  const problem = el("p", { role: "alert", className: "banner danger" });
  const go = el("button", { className: isDangerous ? "primary danger" : "primary" }, verb);
  const stay = el("button", { type: "button", autofocus: !fields.length, onclick: () => dialog.close() }, "Not now");
  const told = el("ul", { className: "effects" }, ...effects.map((text) => el("li", { dir: "auto" }, text)));
  const form = el("form", { className: "fields" }, el("h2", {}, title), told, ...fields, problem, el("div", { className: "actions" }, go, stay));
  const dialog = el("dialog", { ariaLabel: title }, form);
  let isSending = false;
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (isSending) return;
    isSending = form.ariaBusy = stay.disabled = true;
    try {
      await perform?.();
      dialog.close("yes");
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      problem.textContent = error.message;
    } finally {
      isSending = form.ariaBusy = stay.disabled = false;
    }
  };
  dialog.oncancel = (event) => isSending && event.preventDefault();
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => (dialog.remove(), resolve(dialog.returnValue === "yes"))));
}
