// The player's tables and queues, on every page, and whatever there needs them now.

import { byId, el, redraw } from "../frame/dom.js";
import { placeNotices } from "../frame/notices.js";
import { isolated, page, say, setTitle } from "../frame/page.js";
import { prefers } from "../frame/preferences.js";
import { tablePath } from "../lobby/guest.js";
import { countdown, secondsTo } from "../table/clock.js";
import { followedTables, listen } from "./own-tables.js";
import { chime } from "./sound.js";

const TICK_MS = 500;

const announced = new WeakMap();
let bringToFront = null;

/** A table page shows another cash table in place of its own, with no page load. */
export const openTablesWith = (open) => (bringToFront = open);

/** What the table waits for from the player, if anything. `key` differs each time. */
export function needOf({ turn, waiter, seat }) {
  if (turn) return { word: "your_turn", key: `turn ${turn.hand} ${turn.turn}`, deadlineMs: turn.deadline_ms };
  if (waiter?.seat) return { word: "seat_offered", key: `seat ${waiter.deadline_ms}`, deadlineMs: waiter.deadline_ms };
  return seat?.reality_check ? { word: "reality_check", key: `check ${seat.reality_check.seq}` } : null;
}

export function showOwnTables() {
  listen({ changed: (one) => (announce(one), drawStrip()), ended: drawStrip });
  setInterval(drawTitle, TICK_MS);
}

export function drawStrip() {
  const tables = followedTables();
  const strip = byId("own-tables");
  strip.hidden = tables.every(isInFront);
  redraw(strip, tables.map(({ id }) => id), () => tables.map((one) => wayTo(one, "a")));
  tables.forEach((one, at) => drawEntry(strip.children[at], one));
  const offers = tables.filter(({ waiter }) => waiter?.seat);
  redraw(byId("offers"), offers.map((one) => [one.id, one.waiter, isInFront(one)]), () => offers.map(offer));
  if (byId("notices").firstChild) placeNotices();
  drawTitle();
}

const isInFront = ({ id }) => id === page.tableId && location.pathname.startsWith("/tables/");

function wayTo(one, tag, ...content) {
  const onclick = (event) => {
    if (!bringToFront || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    bringToFront(one);
  };
  // A tournament's table must stay open, so from there another table gets a tab of its own.
  const target = page.tournamentId && page.tableId && !isInFront(one) ? "_blank" : "";
  return el(tag, { href: tablePath(one.id), target, onclick }, ...content);
}

function drawEntry(entry, one) {
  const need = needOf(one);
  const place = one.waiter && [...one.table.waiting.keys()].indexOf(page.playerId) + 1;
  const standing = need ? say(need.word) : place ? say("place_in_line", { place }) : say(!one.seat ? "watching" : one.seat.sitting_out ? "away" : "seated");
  entry.classList.toggle("due", Boolean(need));
  entry.ariaCurrent = isInFront(one) ? "page" : null;
  redraw(entry, [one.name, standing, need], () => [el("bdi", one.name), el("span", need?.deadlineMs && countdown(need.deadlineMs), need?.deadlineMs && " · ", standing)]);
}

function offer(one) {
  const words = el("span", say("seat_held_at", { table: isolated(one.name) }), " ", el("b", countdown(one.waiter.deadline_ms)));
  return el("p.notice.offer", words, !isInFront(one) && wayTo(one, "a.button.primary.small", say("go_to_offer")));
}

function drawTitle() {
  const needs = followedTables().map(needOf).filter((need) => need?.deadlineMs);
  const [first] = needs.sort((a, b) => a.deadlineMs - b.deadlineMs);
  setTitle({ alert: first ? `(${secondsTo(first.deadlineMs)}) ${say(first.word)}` : "" });
}

function announce(one) {
  const key = needOf(one)?.key;
  if (key && key !== announced.get(one) && prefers("turn_sound")) chime(`${one.id} ${key}`);
  announced.set(one, key);
}
