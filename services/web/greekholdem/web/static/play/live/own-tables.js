// The tables at which the player sits or waits. Every page follows them all, so that none of them
// misses a cut, a turn or an offer of a seat. The browser remembers them from page to page.

import { get } from "../frame/lookups.js";
import { page } from "../frame/page.js";
import { Followed } from "./followed.js";

const KEY = `greekholdem-places:${page.playerId}`;

const followed = new Map();
const places = new WeakMap(); // As each was last stored by this page.
const listeners = [];

const remembered = () => JSON.parse(localStorage.getItem(KEY)) ?? {};

export const followedTables = () => [...followed.values()].filter(({ table }) => table);

export const ownTables = () => followedTables().filter(({ seat, waiter }) => seat || waiter);

/** It may have a method for each thing that a `Followed` tells, and lost(followed, place) for a place that went unseen. */
export const listen = (listener) => listeners.push(listener);

export function follow(id) {
  if (!followed.has(id)) followed.set(id, new Followed(id, tell));
  return followed.get(id);
}

export function unfollow(one) {
  one.stop();
  followed.delete(one.id);
}

export function followOwnTables() {
  const followAll = () => Object.keys(remembered()).forEach(follow);
  addEventListener("storage", ({ key }) => key === KEY && followAll());
  followAll();
}

/** Also those that were taken in another browser. */
export async function findSeats() {
  const found = await get("/api/seats").catch(() => null);
  found?.table_ids.forEach(follow);
  await Promise.all([...followed.values()].map(({ answered }) => answered));
}

function tell(what, one, ...details) {
  if (what === "changed" || what === "ended") remember(one, what === "ended" ? undefined : placeAt(one));
  for (const listener of listeners) listener[what]?.(one, ...details);
}

/** A tournament moves its players, so its own pages find their table. */
function placeAt({ table, seat, waiter }) {
  return table.config.tournament ? undefined : (seat && "seated") || (waiter && "waiting");
}

function remember(one, place) {
  if (!place && !one.shown) unfollow(one);
  if (places.has(one) && places.get(one) === place) return;
  const { [one.id]: before, ...others } = remembered();
  if (before && !place && !places.has(one) && one.table) tell("lost", one, before);
  places.set(one, place);
  if (before === place) return;
  if (place || Object.keys(others).length) localStorage.setItem(KEY, JSON.stringify({ ...others, [one.id]: place }));
  else localStorage.removeItem(KEY);
}
