// Asks how much to spend. It offers no more than the wallet holds, and its button names the amount.

import { showDialog } from "../frame/dialogs.js";
import { el } from "../frame/dom.js";
import { page, say } from "../frame/page.js";
import { amountPicker } from "./amount.js";
import { money } from "./money.js";

/** Resolves to the amount, or to 0. `title` and `verb` are words of the page, and `extras` are elements.
 * A `verb` may be a function instead, from an amount to the button's text. */
export async function askAmount({ title, verb, least, most, start, step, currency, wallet, extras = [] }) {
  const sum = (amount) => money(amount, currency);
  most = Math.min(most, wallet?.available ?? Infinity);
  if (most < least) {
    const cashier = page.cashierUrl && el("a.button.primary", { href: page.cashierUrl, target: "_blank" }, say("deposit"));
    await showDialog(say(title), [el("p", say("wallet_short", { held: wallet.text, least: sum(least) })), ...extras.filter((each) => each?.tagName === "P")], cashier);
    return 0;
  }
  const button = el("button.primary", { value: "buy" });
  const changed = (amount) => {
    button.disabled = amount === null;
    button.textContent = verb.call ? verb(amount) : say(verb, { amount: amount === null ? "…" : sum(amount) });
  };
  const picker = amountPicker({ least, most, start, step, currency, changed });
  const content = [
    least < most && el("p.muted", say("buy_range", { least: sum(least), most: sum(most) })),
    picker.element,
    ...extras,
    wallet?.text && el("p.muted", `${say("wallet")}: ${wallet.text}`),
  ];
  return (await showDialog(say(title), content, button)) ? picker.value() : 0;
}
