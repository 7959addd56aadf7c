// One table is in front. The player's others are followed behind it, and come forward for a move.

import { isBarred } from "../account/bar.js";
import { drawChat, isTyping } from "../chat/chat.js";
import { Hands } from "../fairness/hands.js";
import { isAsking } from "../frame/dialogs.js";
import { byId, el } from "../frame/dom.js";
import { get } from "../frame/lookups.js";
import { learnNames } from "../frame/names.js";
import { notify, tellRefusal } from "../frame/notices.js";
import { page, say, setTitle } from "../frame/page.js";
import { preferenceBoxes } from "../frame/preferences.js";
import { holdInFront } from "../live/in-front.js";
import { link } from "../live/link.js";
import { follow, followedTables, listen, unfollow } from "../live/own-tables.js";
import { drawStrip, openTablesWith } from "../live/table-strip.js";
import { tablePath, takeWish } from "../lobby/guest.js";
import { Wallet } from "../money/wallet.js";
import { drawGuests } from "../private/guests.js";
import { drawTournament } from "../tournament/at-table.js";
import { Feed } from "../tournament/feed.js";
import { watchStarts } from "../tournament/starts.js";
import { tournamentName } from "../tournament/wording.js";
import { sit, takeSeat } from "./buying.js";
import { drawFelt } from "./felt.js";
import { drawMoves, takeShortcuts } from "./moves.js";
import { PreActions } from "./pre-actions.js";
import { drawRealityCheck } from "./reality-check.js";
import { drawSitting, maySit } from "./sitting.js";
import { drawHeading, drawStatus } from "./status.js";
import { usualBuyIn } from "./terms.js";
import { nextInFront, noteSeen } from "./turn-order.js";

const TABLE_OPENS_MS = 300;
const TICK_MS = 1000; // Some lines come and go with time alone.

const wallet = new Wallet(draw);
const parts = new WeakMap();
const tournamentHands = page.tournamentId && new Hands(page.tournamentId);
const feed = page.tournamentId ? new Feed(page.tournamentId, { changed: followEntry }) : null;
let site = { pre_actions_off: true, auto_top_up_off: true }; // Until the house's rules are known.
let front;

listen({ began, heard, changed, ended });
addEventListener("bar", draw);
link.addEventListener("online", draw);
link.addEventListener("balance", ({ detail }) => wallet.take(detail));
setInterval(() => changed(front), TICK_MS);
byId("preferences").append(...preferenceBoxes());
takeShortcuts(byId("moves"));
watchStarts(announceStart);
if (!feed) openTablesWith(choose);
show(follow(page.tableId));
followedTables().forEach(began); // Those that answered before this script had loaded.

function partsOf(one) {
  if (!parts.has(one)) {
    const hands = feed && one.id.startsWith(page.tournamentId) ? tournamentHands : new Hands(one.id);
    parts.set(one, { hands, preActions: new PreActions(one) });
  }
  return parts.get(one);
}

function show(one) {
  [front, page.tableId] = [one, one.id];
  one.show();
  if (location.pathname !== tablePath(one.id) && (one.table || feed)) history.replaceState(null, "", tablePath(one.id));
  byId("hands").replaceChildren(partsOf(one).hands.element);
  holdInFront(one.id);
  if (!one.table) return;
  cameToFront();
  drawStrip();
  draw();
}

/** A table that the player only watched is let go when they turn from it. */
function choose(one) {
  front.shown = false;
  if (front !== one && !front.seat && !front.waiter) unfollow(front);
  show(one);
}

function cameToFront() {
  const { currency } = front.table.config;
  byId("way-out").hidden = true;
  if (page.playerId && currency) wallet.refresh(currency);
  get("/api/site").then((rules) => ((site = rules), draw()), () => {});
}

function began(one) {
  const { hands, preActions } = partsOf(one);
  hands.resume(one.table);
  preActions.resume();
  if (one !== front) return;
  cameToFront();
  const wished = takeWish(one.id);
  if (wished !== null && maySit(one.table)) sit(one, wished, usualBuyIn(one.table.config)).catch(tellRefusal);
}

function heard(one, kind, fact) {
  const { hands, preActions } = partsOf(one);
  hands.hear(one.table, kind, fact);
  preActions.hear(kind, fact);
  if (kind === "entry_unseated" && fact.player_id === page.playerId) feed.refresh();
}

async function changed(one) {
  if (one === front) draw();
  const due = !feed && front.table && (await nextInFront(front, followedTables()));
  if (due && !isAsking() && !isTyping() && !front.turn && due !== front) show(due);
}

/** Not before this table has let the player go, so that they see their last hand there to its end. */
function followEntry() {
  const own = feed.tournament.entry?.table_id;
  if (own && own !== front.id && !front.seat) {
    notify(say("moved", { number: own.split("-")[1] }));
    unfollow(front);
    show(follow(own));
  }
  draw();
}

/** The player may be in a hand here, so this page stays. */
function announceStart(tournament) {
  const way = el("a", { href: tablePath(tournament.entry.table_id), target: "_blank" }, say("go_to_table"));
  notify(say("has_started", { name: tournamentName(tournament) }), { lasting: true, link: way });
}

function ended(one, refusal) {
  if (one !== front) return;
  // An entry names its table a moment before that opens.
  const mayOpen = feed && (!feed.tournament || feed.tournament.entry?.table_id === one.id) && !feed.refusal;
  if (mayOpen && refusal.reason === "TABLE_NOT_FOUND") return setTimeout(() => one === front && !one.table && one.watch(), TABLE_OPENS_MS);
  if (!one.table || refusal.reason !== "TABLE_CLOSED") notify(refusal.message, { lasting: true });
  byId("way-out").hidden = Boolean(one.table) && refusal.reason !== "TABLE_NOT_FOUND"; // as for a guest who is removed
}

/** Above the felt, the notice would push the moves off the screen. So it stands aside while the player may have one to make. */
function placeBar() {
  const mayMove = front.seat && !(feed && isBarred() && front.seat.sitting_out);
  const next = byId(mayMove ? "sitting" : "way-out");
  if (byId("bar").nextElementSibling !== next) next.before(byId("bar"));
}

function draw() {
  const { table } = front;
  if (!table) return;
  noteSeen(front);
  placeBar();
  learnNames([...table.seats.values()].map((seat) => seat.player_id), draw);
  setTitle({ name: front.name });
  drawHeading(byId("heading"), table);
  drawFelt(byId("felt"), table, maySit(table) && ((seat) => isAsking() || takeSeat(front, wallet, seat)));
  drawStatus(byId("status"), table, link.online);
  drawMoves(byId("moves"), front);
  partsOf(front).preActions.draw(byId("pre-actions"), !site.pre_actions_off);
  drawSitting(front, wallet, site);
  drawChat(site.chat ? front.id : null, Boolean(front.seat));
  drawGuests(table);
  if (feed?.tournament) drawTournament(feed.tournament, table, front);
  drawRealityCheck(table.seatOf(page.playerId), table.config.currency, front);
}
