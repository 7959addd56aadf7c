// A verdict is {name, check, message, since}, where `name` is a word of the page.

import { CheckFailed, KeyDistrusted } from "../../verify/failure.js";
import { el } from "../frame/dom.js";
import { say } from "../frame/page.js";

const TONES = { fair: "good", consistent: "good", rejected: "bad", distrusted: "warn", unchecked: "warn", checking: "muted" };

/** Only a failed check accuses the house. Any other trouble leaves the hand unchecked. */
export async function verdictOf(check) {
  try {
    return { name: await check() };
  } catch (error) {
    if (error instanceof KeyDistrusted) return { name: "distrusted", message: error.message, since: error.since };
    return { name: error instanceof CheckFailed ? "rejected" : "unchecked", check: error.check, message: error.message };
  }
}

export const explanation = (verdict) => (verdict.name === "checking" ? "" : say(`${verdict.name}_explained`, verdict));

export function badge(verdict) {
  return el(`span.badge.${TONES[verdict.name]}`, { title: explanation(verdict) }, say(verdict.name));
}
