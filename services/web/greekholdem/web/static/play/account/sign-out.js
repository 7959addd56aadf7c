// Signing out gives up no seat by itself, so the player is asked.

import { warn } from "../frame/dialogs.js";
import { pause } from "../frame/lookups.js";
import { whileResting } from "../frame/notices.js";
import { isolated, say } from "../frame/page.js";
import { findSeats, ownTables } from "../live/own-tables.js";
import { entryLine, findEntries } from "../tournament/own-entries.js";
import { signsOutOnPurpose } from "./session.js";

const PATIENCE_MS = 10_000; // A room that does not answer must not keep anyone signed in.

const patiently = (work) => Promise.race([work, pause(PATIENCE_MS)]);

export function askBeforeSigningOut(form) {
  form.onsubmit = (event) => {
    event.preventDefault();
    whileResting(form.querySelector("button"), async () => {
      if (!(await mayGo())) return;
      signsOutOnPurpose();
      form.submit();
    });
  };
}

async function mayGo() {
  const [, entries = []] = await Promise.all([findSeats(), findEntries()].map(patiently));
  const places = ownTables().filter(({ seat }) => !seat?.leaving);
  if (!places.length && !entries.length) return true;
  const cash = places.filter(({ table }) => !table.config.tournament);
  const inTournament = entries.length > 0 || places.length > cash.length; // The look-up may have failed.
  const lines = cash.map(({ seat, name }) => say(seat ? "seated_at" : "waiting_at", { table: isolated(name) }));
  const consequences = [
    cash.some(({ leavingFolds }) => leavingFolds) && say("leaving_folds"),
    cash.some(({ seat }) => seat) && say("staying_costs"),
    ...entries.map(entryLine),
    inTournament && say("away_explained"),
  ];
  const choices = cash.length ? ["sign_out_only", "leave_and_sign_out"] : ["sign_out_only"];
  const answer = await warn(say("sign_out"), [...lines, ...consequences], ...choices);
  if (answer === "leave_and_sign_out") {
    await patiently(Promise.allSettled(cash.map((each) => (each.seat ? each.ask("leave") : each.ask("wait", { give_up: true })))));
  }
  return Boolean(answer);
}
