// One busy table, live, for a visitor to watch.

import { byId } from "../frame/dom.js";
import { learnNames } from "../frame/names.js";
import { link } from "../live/link.js";
import { Table } from "../live/state.js";
import { drawFelt } from "../table/felt.js";
import { tableName } from "../table/terms.js";
import { tablePath } from "./guest.js";

let featuredId = "";
let unwatch = null;
let table = null;

export function featureOneOf(tables) {
  const lively = tables.filter(({ players, status }) => players > 1 && status === "TABLE_STATUS_OPEN");
  if (lively.some(({ table_id }) => table_id === featuredId)) return;
  featuredId = lively.sort((a, b) => b.players - a.players)[0]?.table_id;
  unwatch?.();
  unwatch = featuredId ? link.watch(featuredId, { update }) : null;
  if (!featuredId) showFeatured(false);
}

function showFeatured(shown) {
  byId("featured").hidden = !shown;
  byId("example").hidden = shown;
}

function update(change) {
  if (change.state) {
    table = new Table(change.state, change.hole_cards);
    byId("featured").href = tablePath(table.id);
    byId("featured-name").textContent = tableName(table.id, table.config);
    showFeatured(true);
  }
  table.apply(change);
  const draw = () => drawFelt(byId("felt"), table);
  learnNames([...table.seats.values()].map((seat) => seat.player_id), draw);
  draw();
}
