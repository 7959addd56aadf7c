// The legal moves of the viewer's turn. The turn names them all, so no rule is known here.

import { isAsking } from "../frame/dialogs.js";
import { el, redraw } from "../frame/dom.js";
import { whileResting } from "../frame/notices.js";
import { say } from "../frame/page.js";
import { prefers } from "../frame/preferences.js";
import { amountPicker } from "../money/amount.js";
import { money } from "../money/money.js";

// A second click that was meant for the last turn must not answer this one.
const UNTOUCHABLE_MS = 350;

export function drawMoves(element, followed) {
  const { id, turn } = followed;
  redraw(element, turn && [id, turn.hand, turn.turn], () => turn && movesForm(followed));
}

/** By the key's place, so that a Greek layout has the same keys. */
export function takeShortcuts(element) {
  addEventListener("keydown", (event) => {
    if (!prefers("shortcuts") || isAsking() || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = /^(?:Key|Digit)(.)$/.exec(event.code)?.[1];
    const button = key && !event.target.matches(".typed, #chat-form input") && element.querySelector(`[aria-keyshortcuts="${key}"]:enabled`);
    if (!button) return;
    event.preventDefault();
    button.click();
  });
}

function movesForm(followed) {
  const { table, seat, turn } = followed;
  const { currency, big_blind } = table.config;
  const controls = el("fieldset", { disabled: true });
  const act = (move, raise_to = 0) =>
    whileResting(controls, () => followed.ask("act", { hand: turn.hand, turn: turn.turn, move, raise_to }));
  const plain = (move, ariaKeyShortcuts, detail) =>
    turn.moves.includes(move) && el(`button.${move}`, { type: "button", ariaKeyShortcuts, onclick: () => act(move) }, say(move), detail);

  const raise = turn.moves.find((move) => move === "MOVE_BET" || move === "MOVE_RAISE");
  const [least, most] = [Number(turn.min_raise_to), Number(turn.max_raise_to)];
  const total = el("b");
  const raiseButton = el("button.primary", { ariaKeyShortcuts: "R" }, say(raise === "MOVE_BET" ? raise : "raise_to"), total);
  const changed = (amount) => {
    raiseButton.disabled = amount === null;
    total.textContent = ` ${amount === null ? "…" : money(amount, currency)}`;
  };
  const picker = amountPicker({ least, most, start: least, step: Number(big_blind), currency, changed });
  if (least < most) {
    const call = Number(turn.call);
    const ofPot = (part) => seat.bet + call + part * (table.pot + call);
    const sizes = Object.entries({ least, half_pot: ofPot(0.5), three_quarter_pot: ofPot(0.75), pot: ofPot(1), most });
    const size = ([key, amount], at) => el("button.small", { type: "button", ariaKeyShortcuts: at + 1, onclick: () => picker.set(amount) }, say(key));
    controls.append(el("div.sizing", el("div.sizes", sizes.map(size)), picker.element));
  }
  const callAmount = el("b", ` ${money(turn.call, currency)}`);
  controls.append(el("div.choices", plain("MOVE_FOLD", "F"), plain("MOVE_CHECK", "C"), plain("MOVE_CALL", "C", callAmount), raise && raiseButton));

  const onsubmit = (event) => {
    event.preventDefault();
    if (raise && picker.value() !== null) act(raise, picker.value());
  };
  const form = el("form", { onsubmit, tabIndex: -1, ariaLabel: say("your_turn") }, controls);
  setTimeout(() => {
    controls.disabled = false;
    // The form and not a button, which a stray Enter would press.
    if (document.activeElement === document.body) form.focus({ preventScroll: true });
  }, UNTOUCHABLE_MS);
  return form;
}
