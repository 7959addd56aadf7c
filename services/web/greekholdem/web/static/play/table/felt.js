// Draws a table: the seats around it, with the viewer's at the bottom, and the board and pots.

import { potsOf } from "../../verify/pots.js";
import { el, redraw } from "../frame/dom.js";
import { nameOf } from "../frame/names.js";
import { actionButton } from "../frame/notices.js";
import { page, say } from "../frame/page.js";
import { money } from "../money/money.js";
import { card, faceDown } from "./cards.js";
import { clock } from "./clock.js";

/** `sit(seatNumber)` is given if the viewer may take a free seat. */
export function drawFelt(felt, table, sit) {
  const count = table.config.seats;
  redraw(felt, [table.id, count], () => [
    el("div.middle", el("div.pots"), el("div.board", Array.from({ length: 5 }, () => el("span.slot")))),
    ...Array.from({ length: count }, () => el("div.seat")),
  ]);
  felt.classList.toggle("crowded", count > 6);
  const winners = table.result?.winners ?? [];
  const marked = winners.find((winner) => winner.three.length);
  felt.classList.toggle("showdown", Boolean(marked));

  felt.querySelectorAll(".slot").forEach((slot, place) => {
    const text = table.board[place];
    redraw(slot, [table.hand, text], () => text && card(text));
    slot.classList.toggle("plays", Boolean(marked?.three.includes(text)));
    slot.classList.toggle("wins", winners.some((winner) => winner.three.includes(text)));
  });
  const pots = potsOnView(table);
  redraw(felt.querySelector(".pots"), pots, () =>
    pots.map(([key, ...sums]) => el(`span.${key}`, `${say(key)} `, el("b", sums.map((sum) => money(sum, table.config.currency)).join(" · ")))),
  );

  const bottom = table.seatOf(page.playerId)?.seat ?? 1;
  felt.querySelectorAll(".seat").forEach((element, index) => {
    const number = index + 1;
    place(element, (number - bottom) / count);
    const seat = table.seats.get(number);
    element.classList.toggle("plays", Boolean(seat?.dealt_in) && marked?.seat === number);
    element.classList.toggle("mine", seat?.player_id === page.playerId);
    element.classList.toggle("winner", winners.some((winner) => seat?.dealt_in && winner.seat === number));
    element.classList.toggle("acting", table.turn?.seat === number);
    element.classList.toggle("idle", Boolean(seat && (seat.folded || seat.sitting_out && !seat.dealt_in)));
    if (seat) drawPlayer(element, table, seat);
    else drawFreeSeat(element, table, number, sit);
  });
}

/** `turns` of a full circle, clockwise from the bottom, on a ring that is squarer than an ellipse. */
function place(element, turns) {
  const [x, y] = [-Math.sin(2 * Math.PI * turns), Math.cos(2 * Math.PI * turns)];
  const squared = (value) => (Math.sign(value) * Math.abs(value) ** 0.8).toFixed(3);
  element.style.setProperty("--x", squared(x));
  element.style.setProperty("--y", squared(y));
  element.classList.toggle("upper", y < -0.01);
}

/** "Pot" is always the whole. Side pots are shown as its parts. */
function potsOnView(table) {
  const dealt = table.sawStart ? [...table.seats.values()].filter((seat) => seat.dealt_in) : [];
  const gathered = dealt.map(({ put, bet, folded }) => ({ put: BigInt(put - bet), folded }));
  const parts = !table.inPlay ? table.pots : dealt.length ? potsOf(gathered) : [];
  const whole = table.inPlay ? table.pot : parts.reduce((sum, { amount }) => sum + Number(amount), 0);
  const [main, ...sides] = parts.map(({ amount }) => `${amount}`);
  const named = sides.length ? [["main_pot", main], [sides.length > 1 ? "side_pots" : "side_pot", ...sides]] : [];
  return whole ? [["pot", whole], ...named] : [];
}

function drawFreeSeat(element, table, number, sit) {
  const held = [...table.waiting.values()].some((waiter) => waiter.seat === number && waiter.player_id !== page.playerId);
  redraw(element, [held, Boolean(sit)], () =>
    sit && !held ? actionButton("free", "sit_here", () => sit(number)) : el("div.free", held && say("held")),
  );
}

function drawPlayer(element, table, seat) {
  redraw(element, seat.player_id, () => [el("div.hole"), el("div.plate"), el("div.wager")]);
  const [hole, plate, wager] = element.children;
  const chips = (amount) => money(amount, table.config.currency);

  const own = seat.player_id === page.playerId && seat.dealt_in ? table.hole : [];
  const open = seat.shown.length ? seat.shown : own;
  const hidden = seat.dealt_in && !seat.folded;
  redraw(hole, [table.id, table.hand, open, !open.length && hidden], () => (open.length ? open.map(card) : hidden && [faceDown(), faceDown()]));

  const name = seat.player_id === page.playerId ? say("you") : nameOf(seat.player_id);
  const playing = table.inPlay && seat.dealt_in;
  const stack = playing && !seat.stack ? say("all_in") : chips(seat.stack + (playing ? 0 : seat.pending_chips));
  const turn = table.turn?.seat === seat.seat && table.turn;
  const tag = !turn && (playing ? (seat.timedOut && (seat.move || seat.folded) ? "timed_out" : seat.folded ? "MOVE_FOLD" : seat.move) : seat.gone ? !seat.stack && "out" : seat.sitting_out && (table.config.tournament ? "is_away" : "away"));
  const button = seat.dealt_in && table.button === seat.seat;
  const coming = playing && seat.pending_chips;
  redraw(plate, [name, stack, coming, turn, tag, button], () => [
    el("bdi.name", { title: name }, name),
    el("b.chips", stack),
    coming && el("span.coming", { title: say("added_after_hand") }, `+${chips(coming)}`),
    tag && el("span.tag", say(tag)),
    turn && clock(turn),
    button && el("span.dealer", { role: "img", ariaLabel: say("button") }, "D"),
  ]);
  redraw(wager, seat.bet, () => seat.bet && el("span", chips(seat.bet)));
}
