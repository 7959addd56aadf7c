import { byId, el } from "./dom.js";
import { page, say } from "./page.js";

const SHOWN_MS = 8000;

export class Refusal extends Error {
  constructor({ reason, message }) {
    super(page.words[reason] ?? message);
    this.reason = reason.replace("ERROR_REASON_", "");
  }
}

export const unavailable = () => new Refusal({ reason: "ERROR_REASON_UNAVAILABLE" });

/** A lasting notice stays until it is clicked. */
export function notify(text, { lasting = false, link } = {}) {
  const notice = el("p.notice.warn", { onclick: () => notice.remove() }, text, link && [" ", link]);
  for (const old of [...byId("notices").children]) if (old.textContent === text) old.remove();
  byId("notices").append(notice);
  if (!lasting) setTimeout(() => notice.remove(), SHOWN_MS);
}

export function tellRefusal(error) {
  if (!(error instanceof Refusal)) throw error;
  notify(error.message);
}

/** A button that rests until its work is done, so that a double click acts once. */
export function actionButton(kind, key, work, values) {
  return el(`button.${kind}`, { type: "button", onclick: (event) => whileResting(event.currentTarget, work) }, say(key, values));
}

export async function whileResting(control, work) {
  control.disabled = true;
  try {
    await work();
  } catch (error) {
    tellRefusal(error);
  } finally {
    control.disabled = false;
  }
}
