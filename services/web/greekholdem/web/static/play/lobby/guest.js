// The local stack's one click. The wish to sit crosses to the next page in this tab's own storage:
// in a link, it would let any site spend a player's money.

import { post } from "../frame/lookups.js";

const WISH = "greekholdem-sit";

export const tablePath = (tableId) => `/tables/${encodeURIComponent(tableId)}`;

export const goToTable = (tableId) => location.assign(tablePath(tableId));

/** Without a table, at a practice table. */
export async function playAsGuest(tableId = "", seat = 0) {
  const { table_id } = await post("/local/guest", { table_id: tableId });
  sessionStorage.setItem(WISH, JSON.stringify({ table_id, seat }));
  goToTable(table_id);
}

/** Once: the seat that was wished for at this table, 0 for any, or null. */
export function takeWish(tableId) {
  const wish = JSON.parse(sessionStorage.getItem(WISH));
  sessionStorage.removeItem(WISH);
  return wish?.table_id === tableId ? wish.seat : null;
}
