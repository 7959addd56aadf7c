// The legal moves of the viewer's turn. The turn names them all, so no rule is known here.

import { el, redraw } from "../frame/dom.js";
import { whileResting } from "../frame/notices.js";
import { page, say } from "../frame/page.js";
import { amountPicker } from "../money/amount.js";
import { money } from "../money/money.js";

// A second click that was meant for the last turn must not answer this one.
const UNTOUCHABLE_MS = 350;

export function drawMoves(element, table, link) {
  const seat = table.seatOf(page.playerId);
  const turn = seat && table.turn?.seat === seat.seat && table.turn;
  redraw(element, turn ? [turn.hand, turn.turn] : null, () => turn && movesForm(table, seat, turn, link));
}

function movesForm(table, seat, turn, link) {
  const { currency } = table.config;
  const controls = el("fieldset", { disabled: true });
  setTimeout(() => (controls.disabled = false), UNTOUCHABLE_MS);
  const act = (move, raise_to = 0) =>
    whileResting(controls, () => link.ask("act", { hand: turn.hand, turn: turn.turn, move, raise_to }));
  const plain = (move, detail) =>
    turn.moves.includes(move) && el(`button.${move}`, { type: "button", onclick: () => act(move) }, say(move), detail);

  const raise = turn.moves.find((move) => move === "MOVE_BET" || move === "MOVE_RAISE");
  const [least, most] = [Number(turn.min_raise_to), Number(turn.max_raise_to)];
  const total = el("b");
  const changed = (amount) => (total.textContent = ` ${money(amount, currency)}`);
  const picker = amountPicker({ least, most, start: least, currency, changed });
  if (least < most) {
    const call = Number(turn.call);
    const ofPot = (part) => seat.bet + call + part * (table.pot + call);
    const sizes = Object.entries({ least, half_pot: ofPot(0.5), pot: ofPot(1), most });
    const size = ([key, amount]) => el("button.small", { type: "button", onclick: () => picker.set(amount) }, say(key));
    controls.append(el("div.sizing", el("div.sizes", sizes.map(size)), picker.element));
  }
  controls.append(
    el(
      "div.choices",
      plain("MOVE_FOLD"),
      plain("MOVE_CHECK"),
      plain("MOVE_CALL", el("b", ` ${money(turn.call, currency)}`)),
      raise && el("button.primary", say(raise === "MOVE_BET" ? raise : "raise_to"), total),
    ),
  );
  const onsubmit = (event) => {
    event.preventDefault();
    act(raise, picker.value());
  };
  return el("form", { onsubmit }, controls);
}
