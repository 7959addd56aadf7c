// A verdict is {name, check, message, since}, where `name` is a word of the page.

import { CheckFailed, KeyDistrusted } from "../../verify/failure.js";
import { el } from "../frame/dom.js";
import { Refusal } from "../frame/notices.js";
import { language, say } from "../frame/page.js";

const TONES = { fair: "good", consistent: "good", rejected: "bad", checking: "muted" };

export class KeysUnreadable extends Error {}

/** Only a failed check accuses the house. Any other trouble leaves the hand unchecked. */
export async function verdictOf(check) {
  try {
    return { name: await check() };
  } catch (error) {
    if (error instanceof KeyDistrusted) return { name: "distrusted", message: error.message, since: error.since };
    if (error instanceof CheckFailed) return { name: "rejected", check: error.check, message: error.message };
    const cause = error instanceof KeysUnreadable ? "keys_unreadable" : "browser_cannot_check";
    return { name: "unchecked", message: error instanceof Refusal || language === "en" ? error.message : say(cause) };
  }
}

/** The verifier's own message is in English. Every check also has a sentence in each language. */
export function explanation(verdict) {
  if (verdict.name === "checking") return "";
  if (verdict.name !== "rejected") return say(`${verdict.name}_explained`, verdict);
  const failed = say(`fails_${verdict.check}`);
  return language === "en" ? `${failed} The receipt fails the ${verdict.check} check: ${verdict.message}.` : failed;
}

export function badge(verdict) {
  return el(`span.badge.${TONES[verdict.name] ?? "warn"}`, { title: explanation(verdict) }, say(verdict.name));
}
