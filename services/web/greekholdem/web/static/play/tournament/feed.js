// One tournament, with the viewer's entry, kept current. It asks one question at a time, so no
// answer is older than the one before it.

import { get } from "../frame/lookups.js";
import { Refusal } from "../frame/notices.js";

const REFRESH_MS = 2000;
const PASSING = ["UNAVAILABLE", "INTERNAL", "LIMIT_EXCEEDED"];

export const tournamentPath = (id) => `/tournaments/${encodeURIComponent(id)}`;

export async function fetchTournament(id, query = {}) {
  const found = await get(`/api${tournamentPath(id)}`, query);
  return { ...found, skewMs: found.time_ms - Date.now() };
}

/** A large field has thousands of prizes, so they are fetched only when they may have changed. */
export async function fetchWithPrizes(id, last) {
  const found = last && (await fetchTournament(id));
  const same = last && ["entries", "cancel_payment"].every((name) => found.progress[name] === last.progress[name]);
  return same ? { ...found, prizes: last.prizes } : fetchTournament(id, { prizes: 1 });
}

export class Feed {
  tournament = null;
  refusal = null; // Why it has stopped.
  #wake = () => {};

  /** `on` has changed(), and may have ended(Refusal) and fetch(id, last). */
  constructor(id, on) {
    this.#run(id, on);
  }

  /** Something has happened, so do not wait for the next look. */
  refresh() {
    this.#wake();
  }

  async #run(id, on) {
    while (!this.tournament?.settled) {
      const due = new Promise((wake) => setTimeout((this.#wake = wake), REFRESH_MS));
      try {
        this.tournament = await (on.fetch?.(id, this.tournament) ?? fetchTournament(id));
        await on.changed();
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        if (!PASSING.includes(error.reason)) return on.ended?.((this.refusal = error));
      }
      await due;
    }
  }
}
