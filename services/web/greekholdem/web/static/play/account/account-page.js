// The player's name, money and protection.

import { byId } from "../frame/dom.js";
import { get, post } from "../frame/lookups.js";
import { learnNames, nameOf } from "../frame/names.js";
import { notify, tellRefusal, whileResting } from "../frame/notices.js";
import { page, say } from "../frame/page.js";
import { showProtection } from "./protection.js";
import { showStatement } from "./statement.js";

// What the room refuses in a programmer's words, and then Hangul's fillers and the blank of Braille, which count as printable.
const INVISIBLE = /(?! )[\p{C}\p{Z}\u115f\u1160\u3164\uffa0\u2800]/u;

const form = byId("name");

learnNames([page.playerId], () => (form.elements.name.value ||= nameOf(page.playerId) === page.playerId ? "" : nameOf(page.playerId)));
form.onsubmit = (event) => {
  event.preventDefault();
  const name = form.elements.name.value.trim();
  if (INVISIBLE.test(name)) return void notify(say("name_invisible"));
  whileResting(form.querySelector("button"), async () => {
    await post("/api/name", { request_id: crypto.randomUUID(), name });
    byId("own-name").textContent = name;
    notify(say("saved"), { tone: "good" });
  });
};

/** A newcomer has used none, and may want a limit before their first deposit. */
async function currencies() {
  const { balances } = await get("/api/balance");
  const held = balances.length ? balances : (await get("/api/tables")).tables.map(({ config }) => config);
  return [...new Set(held.map(({ currency }) => currency))];
}

const used = await currencies().catch((refusal) => (tellRefusal(refusal), []));
showStatement(byId("money"), used);
showProtection(used);
