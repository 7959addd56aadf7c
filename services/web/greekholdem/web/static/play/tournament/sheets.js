// The tables of figures on a tournament's page: its standings, prizes and structure.

import { el } from "../frame/dom.js";
import { nameOf } from "../frame/names.js";
import { page, say } from "../frame/page.js";
import { row, sheet } from "../frame/sheet.js";
import { tablePath } from "../lobby/guest.js";
import { count, money } from "../money/money.js";
import { duration, isRunning, levelBlinds } from "./wording.js";

const note = (key, values) => el("p.muted.fine", say(key, values));

export function standings(entries, currency) {
  if (!entries.length) return el("p.muted", say("no_entries"));
  const cells = entries.map(({ player_id, status, place, rank, chips, table_id, prize }) => ({
    place: place || rank ? count(place || rank) : "–",
    player: el("bdi", player_id === page.playerId ? say("you") : nameOf(player_id)),
    table: table_id && el("a", { href: tablePath(table_id) }, table_id.split("-")[1]),
    chips: table_id ? count(chips) : status === "ENTRY_STATUS_OUT" && say("out"),
    prize: Number(prize) && money(prize, currency),
  }));
  // A phone has no room for a column with nothing in it.
  const columns = Object.keys(cells[0]).filter((key) => cells.some((each) => each[key]));
  return sheet(columns, cells.map((each, at) => row(entries[at].player_id === page.playerId, ...columns.map((key) => each[key]))));
}

export function prizes({ prizes: bands, config, progress }) {
  if (!bands.length) return el("p.muted", say("no_prizes"));
  const places = ({ first, last }) => (first === last ? count(first) : `${count(first)}–${count(last)}`);
  return [
    sheet(["place", "prize"], bands.map((band) => row(false, places(band), money(band.prize, config.currency)))),
    Number(config.guarantee) && note("guaranteed", { amount: money(config.guarantee, config.currency) }),
    !progress.prizes_fixed && note("prizes_may_change"),
  ];
}

export function structure(tournament) {
  const { config, progress } = tournament;
  const isNow = (number, onBreak) => isRunning(tournament) && progress.clock.level === number && progress.clock.on_break === onBreak;
  const rows = config.levels.flatMap((level, at) => [
    row(isNow(at + 1, false), `${at + 1}`, levelBlinds(level), Number(level.ante) ? count(level.ante) : "–", duration(level.duration_ms)),
    level.break_ms && row(isNow(at + 1, true), "", say("break"), "", duration(level.break_ms)),
  ]);
  return [
    el("p", say("terms", { game: say(config.structure), seats: config.seats, chips: count(config.starting_stack) })),
    sheet(["level", "blinds", "ante_heading", "lasts"], rows),
    note("blinds_double"),
    Number(config.starts_at_ms) && note("needs_entries", { least: count(config.min_entrants) }),
    config.late_registration_levels && note("late_until", { number: config.late_registration_levels }),
    config.re_entries && note("re_entries", { most: config.re_entries }),
  ];
}
