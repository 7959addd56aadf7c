// The lobby's list of the player's private tables, and opening one.

import { showDialog } from "../frame/dialogs.js";
import { byId, el, redraw } from "../frame/dom.js";
import { get, postUntilAnswered } from "../frame/lookups.js";
import { learnNames, nameOf } from "../frame/names.js";
import { notify } from "../frame/notices.js";
import { isolated, say } from "../frame/page.js";
import { goToTable, tablePath } from "../lobby/guest.js";
import { blinds, rake, tableName } from "../table/terms.js";

const FRESH_MS = 15_000;

let askedAt = 0;

const game = (config) => [say(config.structure), blinds(config), say("seat_count", { count: config.seats })].join(" · ");

export async function refreshInvitations() {
  if (Date.now() - askedAt < FRESH_MS) return;
  askedAt = Date.now();
  const answers = await Promise.all([get("/api/invitations"), get("/api/site")]).catch(() => null);
  // This list is above the lobby, whose rows must not move under the pointer.
  if (!answers || byId("lobby").matches(":hover")) return;
  const [{ invitations }, site] = answers;
  const tables = invitations.map(({ table }) => table).filter(({ config }) => config);
  const draw = () => redraw(byId("invitations"), tables.map(describe), () => tables.map(line));
  byId("open-private").hidden = !site.max_hosted_tables;
  byId("private-tables").hidden = !tables.length;
  learnNames(tables.map(({ config }) => config.host_id).filter(Boolean), draw);
  draw();
}

function describe({ table_id, config, players }) {
  const host = config.host_id && say("hosted_by", { name: isolated(nameOf(config.host_id)) });
  return [tableName(table_id, config), [game(config), say("seated_count", { count: players }), host].filter(Boolean).join(" · ")];
}

function line(table) {
  const [name, terms] = describe(table);
  return el("li", el("a", { href: tablePath(table.table_id) }, el("bdi", name)), el("span.muted.fine", terms));
}

export async function openPrivateTable() {
  const { tables } = await get("/api/tables", { order: "TABLE_ORDER_STAKES" });
  const fit = tables.filter(({ config }) => config && !config.quick_seat_only && !config.private);
  const games = Map.groupBy(fit, ({ config }) => [game(config), config.rake_bps && say("rake", { amount: rake(config) })].filter(Boolean).join(" · "));
  if (!games.size) return void notify(say("no_game_to_copy"));
  const choice = el("select", [...games].map(([name, [{ table_id }]]) => el("option", { value: table_id }, name)));
  const content = [el("p.muted", say("private_explained")), el("label", say("game"), choice)];
  if (!(await showDialog(say("private_table"), content, el("button.primary", { value: "open" }, say("open_table"))))) return;
  goToTable((await postUntilAnswered("/api/private-tables/open", { copy_from_table_id: choice.value })).table_id);
}
