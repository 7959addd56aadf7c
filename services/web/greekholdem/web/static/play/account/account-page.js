// The player's name, money and protection.

import { byId } from "../frame/dom.js";
import { get, post } from "../frame/lookups.js";
import { learnNames, nameOf } from "../frame/names.js";
import { notify, tellRefusal, whileResting } from "../frame/notices.js";
import { page, say } from "../frame/page.js";
import { showProtection } from "./protection.js";
import { showStatement } from "./statement.js";

const INVISIBLE = /(?! )[\p{C}\p{Z}]/u; // The room refuses these too, but in a programmer's words.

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
