// Which of the player's tables should come to the front.

import { prefers } from "../frame/preferences.js";
import { tablesInFront } from "../live/in-front.js";
import { needOf } from "../live/table-strip.js";

const seen = new WeakMap(); // The need that each table has been in front for. It does not come back for that one.

export const noteSeen = (one) => seen.set(one, needOf(one)?.key);

/** The one whose clock ends first, unless the table in front needs the player, or another tab shows it. */
export async function nextInFront(front, tables) {
  const isDue = (one) => one !== front && one.seat && needOf(one) && needOf(one).key !== seen.get(one);
  if (!tables.some(isDue) || (front.seat && needOf(front)) || !prefers("turn_in_front")) return null;
  const elsewhere = await tablesInFront();
  const deadline = (one) => Number(one.turn?.deadline_ms ?? Number.MAX_SAFE_INTEGER);
  return tables.filter((one) => isDue(one) && !elsewhere.includes(one.id)).sort((a, b) => deadline(a) - deadline(b))[0];
}
