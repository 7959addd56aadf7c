// Questions that cover the page until they are answered.

import { el, ignoreTapsBriefly } from "./dom.js";
import { say } from "./page.js";

export const isAsking = () => Boolean(document.querySelector("dialog[open]"));

/** Resolves to the value of the button that was pressed, or to "" for Cancel. */
export function showDialog(title, content, buttons, { startOnCancel = false } = {}) {
  const cancel = el("button", { type: "button", autofocus: startOnCancel, onclick: () => dialog.close() }, say("cancel"));
  const form = el("form.stack", { method: "dialog" }, el("h2", title), content, el("div.answers", cancel, buttons));
  const dialog = el("dialog.panel", { ariaLabel: title }, form);
  document.body.append(dialog);
  ignoreTapsBriefly(dialog);
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => (dialog.remove(), resolve(dialog.returnValue))));
}

/** Before a step that cannot be undone. Each choice is a word of the page, and one of them is the answer. */
export function warn(title, lines, ...choices) {
  const buttons = choices.map((key) => el("button.danger", { value: key }, say(key)));
  return showDialog(title, lines.filter(Boolean).map((line) => el("p", line)), buttons, { startOnCancel: true });
}
