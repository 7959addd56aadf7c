// The tournaments that the player is in, whichever device entered them, and the way back to each.

import { byId, el, redraw } from "../frame/dom.js";
import { get } from "../frame/lookups.js";
import { isolated, page, say } from "../frame/page.js";
import { fetchTournament, tournamentPath } from "./feed.js";
import { tournamentName } from "./wording.js";

const LOOK_EVERY_MS = 15_000;

/** Those in which their entry waits for the start, or has chips. */
export async function findEntries() {
  const listed = await get("/api/tournaments", { own: 1 }).catch(() => null);
  const found = await Promise.all((listed?.tournaments ?? []).map(({ tournament_id }) => fetchTournament(tournament_id).catch(() => null)));
  return found.filter((each) => ["ENTRY_STATUS_REGISTERED", "ENTRY_STATUS_PLAYING"].includes(each?.entry?.status));
}

export const entryLine = (tournament) => say(tournament.entry.table_id ? "playing_in" : "registered_for", { name: isolated(tournamentName(tournament)) });

export async function showOwnEntries() {
  const elsewhere = (await findEntries()).filter(({ tournament_id }) => tournament_id !== page.tournamentId);
  const playing = elsewhere.filter(({ entry }) => entry.table_id);
  redraw(byId("own-entries"), playing.map(entryLine), () => playing.map(wayBack));
  if (elsewhere.length) setTimeout(showOwnEntries, LOOK_EVERY_MS);
}

function wayBack(tournament) {
  const link = el("a.button.primary.small", { href: tournamentPath(tournament.tournament_id), target: page.tableId ? "_blank" : "" }, say("go_to_offer"));
  return el("p.notice.offer", el("span", entryLine(tournament)), link);
}
