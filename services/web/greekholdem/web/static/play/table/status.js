// The lines above and below the felt: which game this is, and what is happening in it.

import { el, redraw } from "../frame/dom.js";
import { nameOf } from "../frame/names.js";
import { page, say } from "../frame/page.js";
import { money, moneyOrChips, percent } from "../money/money.js";
import { tournamentPath } from "../tournament/feed.js";
import { twoPlusThree } from "./cards.js";

const STATUSES = {
  TABLE_STATUS_OPEN: null,
  TABLE_STATUS_CLOSING: "closing",
  TABLE_STATUS_RETIRING: "closing",
  TABLE_STATUS_CLOSED: "closed",
};

export const tableName = (id, config) =>
  config.name || (config.tournament ? say("tournament") : `${say("table")} ${id.slice(-6)}`);

export function blinds({ small_blind, big_blind, currency }) {
  return `${money(small_blind, currency)} / ${moneyOrChips(big_blind, currency)}`;
}

export function drawHeading(element, { id, config, hand }) {
  const { structure, ante, currency, rake_bps, rake_cap, tournament } = config;
  const rate = percent(rake_bps / 10_000, 2);
  const terms = [
    tournament && say("table_number", { number: tournament.table }),
    say(structure),
    blinds(config),
    Number(ante) && say("ante", { amount: money(ante, currency) }),
    rake_bps && say("rake", { amount: rake_cap ? say("rake_cap", { rate, amount: money(rake_cap, currency) }) : rate }),
    hand && say("hand", { number: hand }),
  ];
  const name = el("bdi", tableName(id, config));
  redraw(element, [config.name, terms], () => [
    el("h1", tournament ? el("a", { href: tournamentPath(tournament.tournament_id), target: "_blank" }, name) : name),
    el("span.muted", terms.filter(Boolean).join(" · ")),
  ]);
}

export function drawStatus(element, table, connected) {
  const line = connected ? statusLine(table) : say("reconnecting");
  const winners = (table.result?.winners ?? []).map((winner) => ({ ...winner, name: nameOf(winner.player_id) }));
  redraw(element, [line, winners], () => [
    ...winners.map((winner) => winnerBanner(winner, table.config.currency)),
    line && el("p", line),
  ]);
}

function winnerBanner({ player_id, name, amount, category, hole, three }, currency) {
  const headline = say(player_id === page.playerId ? "you_win" : "wins", { name: isolated(name), amount: moneyOrChips(amount, currency) });
  const shown = three.length > 0;
  return el("div.won", el("div", el("strong", headline), shown && el("span", say(category))), shown && twoPlusThree(hole, three));
}

/** So that a name in a right-to-left script cannot reorder the words around it. */
const isolated = (name) => `\u2068${name}\u2069`;

function statusLine(table) {
  const { turn, result } = table;
  const seat = table.seatOf(page.playerId);
  if (seat && turn?.seat === seat.seat) return say(turn.clock === "CLOCK_TIME_BANK" ? turn.clock : "your_turn");
  if (result?.voided) return say("voided");
  if (result?.results.some((each) => each.jackpot_bps)) return say("jackpot");
  const stopped = table.status in STATUSES ? STATUSES[table.status] : "not_dealing";
  if (stopped && !table.inPlay) return say(stopped);
  const own = !table.config.tournament && (seat ? seatLine(table, seat) : waiterLine(table));
  if (own) return own;
  if (turn) return say("to_act", { name: isolated(nameOf(table.seats.get(turn.seat).player_id)) });
  if (table.inPlay || result?.winners.length || table.config.tournament) return "";
  return say(table.seats.size < 2 ? "waiting_for_players" : "next_hand");
}

function seatLine(table, seat) {
  if (seat.leaving) return say("you_are_leaving");
  if (seat.reserved || (table.inPlay && seat.dealt_in)) return "";
  if (seat.sitting_out) return say("you_are_away");
  if (seat.stack + seat.pending_chips <= table.config.ante) return say("you_are_broke");
  return table.inPlay && (seat.posting ? say("posting", { amount: money(table.config.big_blind, table.config.currency) }) : say("waiting_for_blind"));
}

function waiterLine({ waiting }) {
  const waiter = waiting.get(page.playerId);
  if (!waiter) return "";
  return waiter.seat ? say("seat_held") : say("in_line", { place: [...waiting.keys()].indexOf(page.playerId) + 1 });
}
