// One tournament, with the viewer's entry, kept current. It asks one question at a time, so no
// answer is older than the one before it.

import { get } from "../lookups.js";
import { Refusal } from "../notices.js";

const REFRESH_MS = 2000;
const PASSING = ["UNAVAILABLE", "INTERNAL", "LIMIT_EXCEEDED"];

export const tournamentPath = (id) => `/tournaments/${encodeURIComponent(id)}`;

export async function fetchTournament(id) {
  const found = await get(`/api${tournamentPath(id)}`);
  return { ...found, skewMs: found.time_ms - Date.now() };
}

export class Feed {
  tournament = null;
  refusal = null; // Why it has stopped.
  #wake = () => {};

  /** `on` has changed(), and may have ended(Refusal). */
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
        this.tournament = await fetchTournament(id);
        await on.changed();
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        if (!PASSING.includes(error.reason)) return on.ended?.((this.refusal = error));
      }
      await due;
    }
  }
}
