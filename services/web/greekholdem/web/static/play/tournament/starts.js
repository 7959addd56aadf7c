// The tournaments whose start this browser waits for, so that any of our pages can act on it.

import { pause } from "../frame/lookups.js";
import { page } from "../frame/page.js";
import { fetchTournament } from "./feed.js";

const KEY = "greekholdem-awaited";
const LOOK_EVERY_MS = 2000;

const awaited = () => JSON.parse(localStorage.getItem(KEY)) ?? {};

/** `startsAtMs` is 0 for a sit-and-go. */
export function awaitStart(id, startsAtMs) {
  localStorage.setItem(KEY, JSON.stringify({ ...awaited(), [id]: Number(startsAtMs) }));
}

/** True once, when an entry that was waited for has its table. */
export function hasJustStarted({ tournament_id, config, entry }) {
  if (entry?.status === "ENTRY_STATUS_REGISTERED") {
    awaitStart(tournament_id, config.starts_at_ms);
    return false;
  }
  return forget(tournament_id) && entry?.status === "ENTRY_STATUS_PLAYING";
}

function forget(id) {
  const { [id]: forgotten, ...rest } = awaited();
  if (forgotten !== undefined) localStorage.setItem(KEY, JSON.stringify(rest));
  return forgotten !== undefined;
}

/** Calls `started(tournament)` for any but this page's own. A tab out of sight leaves it to one in sight. */
export async function watchStarts(started) {
  while (page.playerId) {
    for (const [id, startsAtMs] of document.hidden ? [] : Object.entries(awaited())) {
      if (id === page.tournamentId || startsAtMs > Date.now() + 3_600_000) continue; // This clock may be wrong.
      const tournament = await fetchTournament(id).catch(({ reason }) => void (reason === "NOT_FOUND" && forget(id)));
      if (tournament && hasJustStarted(tournament)) started(tournament);
    }
    await pause(LOOK_EVERY_MS);
  }
}
