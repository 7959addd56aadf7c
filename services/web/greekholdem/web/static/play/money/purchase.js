// Asks how much to spend. It offers no more than the wallet and the player's limits allow, and its button names the amount.

import { mayBuy, refreshBar, revealBar } from "../account/bar.js";
import { showDialog } from "../frame/dialogs.js";
import { el } from "../frame/dom.js";
import { page, say } from "../frame/page.js";
import { amountPicker } from "./amount.js";
import { money } from "./money.js";

/** Resolves to the amount, or to 0. `title` and `verb` are words of the page, and `extras` are elements.
 * A `verb` may be a function instead, from an amount to the button's text. `held` is a part of the amount that needs no buying. */
export async function askAmount({ title, verb, least, most, start, step, currency, wallet, held = 0, extras = [] }) {
  const sum = (amount) => money(amount, currency);
  const limit = await tightestLossLimit(currency);
  if (!mayBuy()) {
    revealBar(); // That look-up has just found it.
    return 0;
  }
  const [allowed, needed] = [limit?.left ?? Infinity, Math.max(least - held, 1)];
  const spare = Math.min(allowed, wallet.available ?? Infinity);
  const isLimited = allowed < needed || (allowed === spare && held + allowed < most);
  const limitLine = isLimited && say("limit_allows", { limit: sum(limit.amount), left: sum(allowed) });
  most = Math.min(most, held + spare);
  if (spare < needed) {
    const cause = isLimited ? `${limitLine} ${say("least_needed", { least: sum(needed) })}` : say("wallet_short", { held: wallet.text, least: sum(needed) });
    const cashier = !isLimited && page.cashierUrl && el("a.button.primary", { href: page.cashierUrl, target: "_blank" }, say("deposit"));
    await showDialog(say(title), [el("p", cause), ...extras.filter((each) => each?.tagName === "P")], cashier);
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
    limitLine && el("p", limitLine),
    ...extras,
    wallet.text && el("p.muted", `${say("wallet")}: ${wallet.text}`),
  ];
  return (await showDialog(say(title), content, button)) ? picker.value() : 0;
}

/** Undefined if the player has none, or the room does not say. The wallet enforces it either way. */
async function tightestLossLimit(currency) {
  const limits = ((await refreshBar())?.limits ?? []).filter((each) => each.kind === "LIMIT_KIND_LOSS" && each.currency === currency);
  return limits.map(({ amount, used }) => ({ amount, left: Math.max(amount - used, 0) })).sort((a, b) => a.left - b.left)[0];
}
