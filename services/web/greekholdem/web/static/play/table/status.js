// The lines above and below the felt: which game this is, and what is happening in it.

import { el, redraw } from "../frame/dom.js";
import { nameOf } from "../frame/names.js";
import { isolated, page, say, span } from "../frame/page.js";
import { money, moneyOrChips } from "../money/money.js";
import { tournamentPath } from "../tournament/feed.js";
import { bestHand } from "./best-hand.js";
import { twoPlusThree } from "./cards.js";
import { blinds, rake, tableName } from "./terms.js";

const RESULT_SHOWN_MS = 12_000; // Unless the next hand comes first.
const STALL_MS = 1500;
const STATUSES = {
  TABLE_STATUS_OPEN: null,
  TABLE_STATUS_CLOSING: "closing",
  TABLE_STATUS_RETIRING: "closing",
  TABLE_STATUS_CLOSED: "closed",
  TABLE_STATUS_BACKLOGGED: "backlogged",
  TABLE_STATUS_HALTED: "halted",
  TABLE_STATUS_STOPPED: "site_stopped",
};
const OTHERS_CLOCKS = { CLOCK_TIME_BANK: "on_time_bank", CLOCK_DISCONNECT: "is_disconnected" };

const freshResult = ({ result }) => (result && Date.now() - result.seenMs < RESULT_SHOWN_MS ? result : null);

export function drawHeading(element, { id, config, hand }) {
  const { structure, ante, currency, rake_bps, tournament } = config;
  const terms = [
    tournament && say("table_number", { number: tournament.table }),
    config.private && config.name && say("private_table"),
    say(structure),
    blinds(config),
    Number(ante) && say("ante", { amount: money(ante, currency) }),
    rake_bps && say("rake", { amount: rake(config) }),
    hand && say("hand", { number: hand }),
  ];
  const name = el("bdi", tableName(id, config));
  redraw(element, [id, config.name, terms], () => [
    el("h1", tournament ? el("a", { href: tournamentPath(tournament.tournament_id), target: "_blank" }, name) : name),
    el("span.muted", terms.filter(Boolean).join(" · ")),
  ]);
}

export function drawStatus(element, table, connected) {
  const line = connected ? statusLine(table) : say("reconnecting");
  const winners = (freshResult(table)?.winners ?? []).map((winner) => ({ ...winner, name: nameOf(winner.player_id) }));
  const seat = table.seatOf(page.playerId);
  const best = table.inPlay && seat?.dealt_in && !seat.folded && bestHand(table.hole, table.board)?.category;
  redraw(element, [line, best, winners], () => [
    ...winners.map((winner) => winnerBanner(winner, table.config.currency)),
    (line || best) && el("p", best && el("span.best", say("you_hold", { hand: say(best) })), line && el("span", line)),
  ]);
}

function winnerBanner({ player_id, name, amount, category, hole, three }, currency) {
  const headline = say(player_id === page.playerId ? "you_win" : "wins", { name: isolated(name), amount: moneyOrChips(amount, currency) });
  const shown = three.length > 0;
  return el("div.won", el("div", el("strong", headline), shown && el("span", say(category))), shown && twoPlusThree(hole, three));
}

function statusLine(table) {
  const { turn, dealing } = table;
  const result = freshResult(table);
  const seat = table.seatOf(page.playerId);
  if (seat && turn?.seat === seat.seat) return say(turn.clock === "CLOCK_TIME_BANK" ? turn.clock : "your_turn");
  if (result?.voided) return say("voided");
  if (result?.results.some((each) => each.jackpot_bps)) return say("jackpot");
  const stopped = table.status in STATUSES ? STATUSES[table.status] : "not_dealing";
  if (stopped && !table.inPlay) return say(stopped);
  const own = !table.config.tournament && (seat ? seatLine(table, seat) : waiterLine(table));
  if (own) return own;
  if (turn) return say(OTHERS_CLOCKS[turn.clock] ?? "to_act", { name: isolated(nameOf(table.seats.get(turn.seat).player_id)) });
  if (dealing && (dealing.stage === "again" || Date.now() - dealing.sinceMs > STALL_MS)) return say(`stalled_${dealing.stage}`);
  if (table.inPlay || result?.winners.length || table.config.tournament) return "";
  const ready = [...table.seats.values()].filter((each) => !each.sitting_out && !each.reality_check && each.stack + each.pending_chips > table.config.ante);
  return say(ready.length < 2 ? "waiting_for_players" : "next_hand");
}

function seatLine(table, seat) {
  if (seat.leaving) return say("you_are_leaving");
  if (seat.reserved || (table.inPlay && seat.dealt_in)) return "";
  if (seat.sitting_out) {
    const time = span(Math.max(Math.round(table.config.max_absence_ms / 60_000), 1), "minute");
    return `${say(seat.timedOut ? "sat_out_for_time" : "you_are_away")} ${say("seat_kept_for", { time })}`;
  }
  if (seat.stack + seat.pending_chips <= table.config.ante) return say("you_are_broke");
  return table.inPlay && (seat.posting ? say("posting", { amount: money(table.config.big_blind, table.config.currency) }) : say("waiting_for_blind"));
}

function waiterLine({ waiting }) {
  const waiter = waiting.get(page.playerId);
  if (!waiter) return "";
  return waiter.seat ? say("seat_offered") : say("in_line", { place: [...waiting.keys()].indexOf(page.playerId) + 1 });
}
