import { byId, el, redrawControls } from "../frame/dom.js";
import { actionButton } from "../frame/notices.js";
import { page, say, span } from "../frame/page.js";
import { money } from "../money/money.js";
import { tournamentPath } from "../tournament/feed.js";

/** It stays until the player chooses. Neither choice is made to look like the expected one. */
export function drawRealityCheck(seat, currency, followed) {
  const dialog = byId("reality-check");
  const check = (!seat?.leaving && !seat?.gone && seat?.reality_check) || null;
  dialog.onclose = () => check && dialog.showModal();
  if (!check) return dialog.close();
  const time = span(Math.floor(check.played_ms / 60_000), "minute");
  // In a tournament the seat and its check remain, so it is the page that leaves.
  const leave = () => followed.ask("leave").then(() => page.tournamentId && location.assign(tournamentPath(page.tournamentId)));
  redrawControls(dialog, [followed.id, check], () =>
    el(
      "div.stack",
      el("h2", { id: "reality-check-title", tabIndex: -1, autofocus: true }, say("reality_check")),
      el("p", say(currency ? "played_for" : "played_tournament_for", { time })),
      currency && el("p", el("strong", say(check.net < 0 ? "have_lost" : "have_won", { amount: money(Math.abs(check.net), currency) }))),
      el(
        "div.choices",
        actionButton("", "leave", leave),
        actionButton("", "play_on", () => followed.ask("acknowledge_reality_check", { check_seq: check.seq })),
      ),
    ),
  );
  if (!dialog.open) dialog.showModal();
}
