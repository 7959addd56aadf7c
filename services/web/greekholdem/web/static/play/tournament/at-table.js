// What a tournament adds to the table page.

import { isBarred, mayBuy } from "../account/bar.js";
import { byId, el, redraw, redrawControls } from "../frame/dom.js";
import { actionButton } from "../frame/notices.js";
import { page, say } from "../frame/page.js";
import { tournamentPath } from "./feed.js";
import { drawFigures, fieldFigure, levelFigures, poolFigure } from "./figures.js";
import { entryLines, isRunning, mayReEnter, paragraphs } from "./wording.js";

export function drawTournament(tournament, table, followed) {
  drawFigures(byId("figures"), [...levelFigures(tournament), fieldFigure(tournament), poolFigure(tournament)]);
  const holdUp = holdUpOf(tournament);
  redraw(byId("hold-up"), holdUp, () => holdUp && el("p.notice.warn", say(holdUp)));
  drawOwnLot(byId("own-lot"), tournament, table.seatOf(page.playerId), followed);
}

function holdUpOf(tournament) {
  const { paused, clock, hand_for_hand, status } = tournament.progress;
  if (status === "TOURNAMENT_STATUS_CANCELLING") return "cancelling_explained";
  if (!isRunning(tournament)) return "";
  return paused ? "pause_explained" : clock.on_break ? "break_explained" : hand_for_hand && "hand_for_hand_explained";
}

/** Being away, or the result. Entering again costs money, so its button is not where Call just was. */
function drawOwnLot(element, tournament, seat, followed) {
  if (seat?.sitting_out && !seat.gone) {
    const comeBack = () => followed.ask("sit_out", { come_back: true });
    return redrawControls(element, ["away", isBarred()], () =>
      el("div.panel", paragraphs([say("away_headline"), say("away_explained")]), !isBarred() && actionButton("primary", "come_back", comeBack)),
    );
  }
  const lines = tournament.entry?.status === "ENTRY_STATUS_PLAYING" ? [] : entryLines(tournament);
  const way = mayBuy() && mayReEnter(tournament) ? "see_re_entry" : "see_the_standings";
  redrawControls(element, [lines, way], () => lines.length && el("div.panel", paragraphs(lines), el("a.button", { href: tournamentPath(page.tournamentId) }, say(way))));
}
