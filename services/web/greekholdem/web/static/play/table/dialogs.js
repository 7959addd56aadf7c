import { byId, el, redraw } from "../frame/dom.js";
import { actionButton } from "../frame/notices.js";
import { language, page, say } from "../frame/page.js";
import { amountPicker } from "../money/amount.js";
import { money } from "../money/money.js";
import { tournamentPath } from "../tournament/feed.js";

/** Resolves to the amount to buy, or to 0. */
export function askAmount(title, { least, most, start, currency, wallet }) {
  const dialog = byId("buy-in");
  const picker = amountPicker({ least, most, start, currency });
  const chips = (amount) => money(amount, currency);
  dialog.replaceChildren(
    el(
      "form.stack",
      { method: "dialog" },
      el("h2", { id: "buy-in-title" }, say(title)),
      el("p.muted", say("buy_range", { least: chips(least), most: chips(most) })),
      picker.element,
      Boolean(wallet) && el("p.muted", `${say("wallet")}: ${wallet}`),
      el(
        "div.choices",
        el("button", { type: "button", onclick: () => dialog.close() }, say("cancel")),
        el("button.primary", { value: "buy" }, say("confirm")),
      ),
    ),
  );
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue ? picker.value() : 0)));
}

/** It stays until the player chooses. Neither choice is made to look like the expected one. */
export function drawRealityCheck(seat, currency, link) {
  const dialog = byId("reality-check");
  const check = (!seat?.leaving && !seat?.gone && seat?.reality_check) || null;
  dialog.onclose = () => check && dialog.showModal();
  if (!check) return dialog.close();
  const time = Math.floor(check.played_ms / 60_000).toLocaleString(language, { style: "unit", unit: "minute", unitDisplay: "long" });
  // In a tournament the seat and its check remain, so it is the page that leaves.
  const leave = () => link.ask("leave").then(() => page.tournamentId && location.assign(tournamentPath(page.tournamentId)));
  redraw(dialog, check, () =>
    el(
      "div.stack",
      el("h2", { id: "reality-check-title", tabIndex: -1, autofocus: true }, say("reality_check")),
      el("p", say(currency ? "played_for" : "played_tournament_for", { time })),
      currency && el("p", el("strong", say(check.net < 0 ? "have_lost" : "have_won", { amount: money(Math.abs(check.net), currency) }))),
      el(
        "div.choices",
        actionButton("", "leave", leave),
        actionButton("", "play_on", () => link.ask("acknowledge_reality_check", { check_seq: check.seq })),
      ),
    ),
  );
  if (!dialog.open) dialog.showModal();
}
