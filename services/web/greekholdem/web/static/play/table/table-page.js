import { Cut } from "../fairness/cut.js";
import { Hands } from "../fairness/hands.js";
import { Secrets } from "../fairness/secrets.js";
import { byId, el } from "../frame/dom.js";
import { learnNames } from "../frame/names.js";
import { notify, tellRefusal } from "../frame/notices.js";
import { page, say } from "../frame/page.js";
import { Link } from "../live/link.js";
import { Table } from "../live/state.js";
import { tablePath, takeWish } from "../lobby/guest.js";
import { Wallet } from "../money/wallet.js";
import { drawTournament } from "../tournament/at-table.js";
import { Feed } from "../tournament/feed.js";
import { watchStarts } from "../tournament/starts.js";
import { tournamentName } from "../tournament/wording.js";
import { drawRealityCheck } from "./dialogs.js";
import { drawFelt } from "./felt.js";
import { drawMoves } from "./moves.js";
import { Sitting, maySit } from "./sitting.js";
import { drawHeading, drawStatus, tableName } from "./status.js";

const TABLE_OPENS_MS = 300;

let table = null;
let online = true;

const link = new Link({ update, ended, connected, balance: (change) => wallet.take(change) });
const wallet = new Wallet(draw);
let cut = new Cut(link, new Secrets(page.tableId, page.playerId));
const hands = new Hands(byId("hands"));
const sitting = new Sitting(link, cut, wallet);
const feed = page.tournamentId ? new Feed(page.tournamentId, { changed: followEntry }) : null;
link.watch(page.tableId);
watchStarts(announceStart);

function update(change) {
  if (change.state) begin(change);
  table.apply(change, (kind, fact) => {
    cut.hear(table, kind, fact);
    hands.hear(table, kind, fact);
    if (kind === "entry_unseated" && fact.player_id === page.playerId) feed.refresh();
  });
  learnNames([...table.seats.values()].map((seat) => seat.player_id), draw);
  draw();
}

function begin({ state, hole_cards }) {
  table = new Table(state, hole_cards);
  byId("way-out").hidden = true;
  cut.resume(table, state.open_seal);
  hands.resume(table);
  if (page.playerId && table.config.currency) wallet.refresh(table.config.currency);
  const wished = takeWish(table.id);
  if (wished !== null && maySit(table)) sitting.sit(table, wished).catch(tellRefusal);
}

/** Not before this table has let the player go, so that they see their last hand there to its end. */
function followEntry() {
  const own = feed.tournament.entry?.table_id;
  const seat = table?.seatOf(page.playerId);
  if (own && own !== page.tableId && (!seat || seat.gone)) {
    notify(say("moved", { number: own.split("-")[1] }));
    history.replaceState(null, "", tablePath(own));
    [page.tableId, table] = [own, null];
    cut.leave();
    cut = new Cut(link, new Secrets(own, page.playerId));
    link.watch(own);
  }
  draw();
}

/** The player may be in a hand here, so this page stays. */
function announceStart(tournament) {
  const way = el("a", { href: tablePath(tournament.entry.table_id), target: "_blank" }, say("go_to_table"));
  notify(say("has_started", { name: tournamentName(tournament) }), { lasting: true, link: way });
}

function ended(refusal) {
  // An entry names its table a moment before that opens.
  const mayOpen = feed && (!feed.tournament || feed.tournament.entry?.table_id === page.tableId) && !feed.refusal;
  if (mayOpen && refusal.reason === "TABLE_NOT_FOUND") return setTimeout(() => table || link.watch(page.tableId), TABLE_OPENS_MS);
  if (!table || refusal.reason !== "TABLE_CLOSED") notify(refusal.message, { lasting: true });
  byId("way-out").hidden = Boolean(table);
}

function connected(now) {
  if (online === now) return;
  online = now;
  draw();
}

function draw() {
  if (!table) return;
  document.title = `${tableName(table.id, table.config)} · Greek Hold’em`;
  drawHeading(byId("heading"), table);
  drawFelt(byId("felt"), table, maySit(table) && ((seat) => sitting.choose(table, seat).catch(tellRefusal)));
  drawStatus(byId("status"), table, online);
  drawMoves(byId("moves"), table, link);
  sitting.draw(byId("sitting"), table);
  if (feed?.tournament) drawTournament(feed.tournament, table, link);
  drawRealityCheck(table.seatOf(page.playerId), table.config.currency, link);
}
