import { get } from "./lookups.js";

const FRESH_MS = 60_000; // A name can be changed or erased.
const names = new Map();
const askedAt = new Map();
const waiting = new Set(); // Whoever wants a name that is on its way.

export const nameOf = (playerId) => names.get(playerId) ?? playerId;

/** Calls `changed` once it knows more. Until then, or if it never does, a player goes by their id. */
export async function learnNames(playerIds, changed) {
  const wanted = playerIds.filter((id) => !(Date.now() - askedAt.get(id) < FRESH_MS));
  if (wanted.length || playerIds.some((id) => !names.has(id))) waiting.add(changed);
  if (!wanted.length) return;
  for (const id of wanted) askedAt.set(id, Date.now());
  const answer = await get("/api/names", wanted.map((id) => ["player_id", id])).catch(() => null);
  for (const id of wanted) names.set(id, !answer ? nameOf(id) : Object.hasOwn(answer.names, id) ? answer.names[id] : id);
  const told = [...waiting];
  waiting.clear();
  for (const tell of told) tell();
}
