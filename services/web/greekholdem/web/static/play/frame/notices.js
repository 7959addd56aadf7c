// What the page tells the player in passing, refusals above all.

import { money } from "../money/money.js";
import { byId, el } from "./dom.js";
import { language, page, say } from "./page.js";

const SHOWN_MS = 8000;
// For these the server's own message, which is in English, says more than a fixed sentence can.
const BEST_IN_THE_ORIGINAL = ["INVALID_FIELD", "INVALID_AMOUNT", "FORBIDDEN", "NOT_FOUND", "SWITCHED_OFF"];

function wording(reason, { message, currency, amounts = {} }) {
  const sums = Object.fromEntries(Object.entries(amounts).map(([name, amount]) => [name, money(amount, currency)]));
  if (reason === "BUY_IN_OUT_OF_RANGE" && sums.max) return amounts.max > 0 ? say("amount_range", { least: sums.min, most: sums.max }) : say("stack_is_full");
  if (reason === "PLAYER_LIMIT_REACHED" && sums.left) return say("limit_leaves", sums);
  const known = page.words[`ERROR_REASON_${reason}`];
  if (language === "en" && message && (!known || BEST_IN_THE_ORIGINAL.includes(reason))) return message;
  return known ?? say("refused", { reason });
}

export class Refusal extends Error {
  constructor(error) {
    const reason = `${error.reason}`.replace("ERROR_REASON_", "");
    super(wording(reason, error));
    this.reason = reason;
  }
}

export const unavailable = () => new Refusal({ reason: "ERROR_REASON_UNAVAILABLE" });

/** Below whatever has a countdown, which a notice must not hide. */
export function placeNotices() {
  const edges = ["offers", "own-tables"].map((id) => byId(id)?.getBoundingClientRect()).map((box) => (box?.height ? box.bottom : 0));
  byId("notices").style.setProperty("--below", `${Math.max(...edges)}px`);
}

/** A lasting notice stays until it is dismissed. */
export function notify(text, { lasting = false, link, tone = "warn" } = {}) {
  const dismiss = el("button.dismiss", { type: "button", ariaLabel: say("dismiss") });
  const notice = el(`p.notice.${tone}`, { onclick: () => notice.remove() }, el("span", text, link && " ", link), dismiss);
  for (const old of [...byId("notices").children]) if (old.textContent === notice.textContent) old.remove();
  byId("notices").append(notice);
  placeNotices();
  if (!lasting) setTimeout(() => notice.remove(), SHOWN_MS);
  return notice;
}

export function tellRefusal(error) {
  if (!(error instanceof Refusal)) throw error;
  notify(error.message);
  dispatchEvent(new CustomEvent("refusal", { detail: error.reason }));
}

/** A button that rests until its work is done, so that a double click acts once. */
export function actionButton(kind, key, work, values) {
  return el(`button.${kind}`, { type: "button", onclick: (event) => whileResting(event.currentTarget, work) }, say(key, values));
}

export async function whileResting(control, work) {
  const hadFocus = document.activeElement === control;
  control.disabled = true;
  try {
    await work();
  } catch (error) {
    tellRefusal(error);
  } finally {
    control.disabled = false;
    if (hadFocus && document.activeElement === document.body) control.focus({ preventScroll: true });
  }
}
