// The lobby, and one of its tables, live.

import { byId, el, redraw } from "../frame/dom.js";
import { get, pause } from "../frame/lookups.js";
import { learnNames } from "../frame/names.js";
import { tellRefusal, whileResting } from "../frame/notices.js";
import { page, say } from "../frame/page.js";
import { Link } from "../live/link.js";
import { Table } from "../live/state.js";
import { money } from "../money/money.js";
import { twoPlusThree } from "../table/cards.js";
import { drawFelt } from "../table/felt.js";
import { blinds, tableName } from "../table/status.js";
import { watchStarts } from "../tournament/starts.js";
import { goToTable, playAsGuest, tablePath } from "./guest.js";

const REFRESH_MS = 3000;

let link = null;
let featuredId = "";
let table = null;

byId("example").append(twoPlusThree(["As", "Ks"], ["Qs", "Js", "Ts"]));
byId("play-now")?.addEventListener("click", (event) => whileResting(event.currentTarget, playAsGuest));
watchStarts(({ entry }) => goToTable(entry.table_id));
while (page.mayWatch) {
  if (!document.hidden) await get("/api/tables").then(showTables, tellRefusal);
  await pause(REFRESH_MS);
}

function showTables({ tables }) {
  byId("no-tables").hidden = tables.length > 0;
  byId("lobby").hidden = !tables.length;
  const body = byId("lobby").tBodies[0];
  redraw(body, tables.map(({ table_id }) => table_id), () => tables.map(() => el("tr")));
  tables.forEach((summary, at) => redraw(body.rows[at], summary, () => cells(summary)));

  const lively = tables.filter(({ players, status }) => players > 1 && status === "TABLE_STATUS_OPEN");
  if (!lively.some(({ table_id }) => table_id === featuredId)) feature(lively.sort((a, b) => b.players - a.players)[0]);
}

function cells({ table_id, config, players, average_pot, hands_per_hour }) {
  const figures = [
    blinds(config),
    `${players} / ${config.seats}`,
    Number(average_pot) ? money(average_pot, config.currency) : "–",
    `${hands_per_hour || "–"}`,
  ];
  return [
    el("td", el("a", { href: tablePath(table_id) }, el("bdi", tableName(table_id, config)))),
    el("td", say(config.structure)),
    ...figures.map((figure) => el("td.number", figure)),
  ];
}

function feature(summary) {
  featuredId = summary?.table_id ?? "";
  if (!summary) {
    link?.watch("");
    return showFeatured(false);
  }
  link ??= new Link({ update });
  link.watch(featuredId);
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
