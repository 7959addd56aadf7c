// What a player can do about their seat. The next step is under the felt, and the rest beside it.

import { mayBuy } from "../account/bar.js";
import { warn } from "../frame/dialogs.js";
import { byId, el, redraw, redrawControls } from "../frame/dom.js";
import { actionButton } from "../frame/notices.js";
import { page, say } from "../frame/page.js";
import { money } from "../money/money.js";
import { addChips, mayAddChips, takeSeat, topUpAutomatically } from "./buying.js";

const CLOSED = ["TABLE_STATUS_CLOSING", "TABLE_STATUS_RETIRING", "TABLE_STATUS_CLOSED"];

export const maySit = (table) => mayBuy() && !table.config.tournament && !table.seatOf(page.playerId) && !CLOSED.includes(table.status);

let offers = []; // As of the latest state, for a button outlives the state that it was drawn for.

export function drawSitting(followed, wallet, site) {
  offers = (followed.table.seatOf(page.playerId) ? withSeat(followed, wallet, site) : withoutSeat(followed, wallet)).filter(Boolean);
  const aside = offers.filter(({ next }) => !next);
  const panel = byId("sitting");
  panel.hidden = !wallet.text && !aside.length;
  // Apart, or a new balance would replace a button in the middle of a click.
  const [purse, buttons] = panel.children;
  purse.hidden = !wallet.text;
  redraw(purse, wallet.text, () => [el("span.muted", say("wallet")), el("b", wallet.text)]);
  drawButtons(buttons, followed, aside, "small");
  drawButtons(byId("next-step"), followed, offers.filter(({ next }) => next), "primary");
}

function drawButtons(element, { id }, shown, kind) {
  const button = ({ key, amount, plain }) => actionButton(plain ? "" : kind, key, () => offers.find((each) => each.key === key).work(), { amount });
  redrawControls(element, [id, shown], () => shown.map(button));
}

function withoutSeat(followed, wallet) {
  const { table, waiter } = followed;
  const stopWaiting = waiter && { key: "stop_waiting", next: true, plain: true, work: () => followed.ask("wait", { give_up: true }) };
  if (!maySit(table)) return [stopWaiting];
  const taken = table.seats.size + [...table.waiting.values()].filter((each) => each.seat).length;
  const free = waiter ? waiter.seat : taken < table.config.seats;
  return [
    free && { key: "take_a_seat", next: true, work: () => takeSeat(followed, wallet) },
    stopWaiting,
    !free && !waiter && page.playerId && { key: "wait", next: true, work: () => followed.ask("wait") },
  ];
}

function withSeat(followed, wallet, site) {
  const { table, seat } = followed;
  if (!seat || seat.leaving || seat.reserved) return [];
  const { config } = table;
  const ask = (kind, fields) => () => followed.ask(kind, fields);
  const sum = (amount) => money(amount, config.currency);
  const unshown = table.result && !table.result.voided && seat.dealt_in && !seat.folded && !seat.shown.length;
  const showCards = unshown && { key: "show_cards", work: ask("show_cards", { hand: table.hand }) };
  if (config.tournament) return [!seat.sitting_out && { key: "step_away", work: ask("sit_out") }, showCards];

  const mayPost = config.allow_posting && table.inPlay && !seat.dealt_in && !seat.sitting_out;
  const broke = !followed.isLive && seat.stack + seat.pending_chips <= config.ante;
  return [
    mayPost && { key: seat.posting ? "wait_for_blind" : "post_blind", amount: sum(config.big_blind), next: true, plain: true, work: ask("post_blind", { cancel: Boolean(seat.posting) }) },
    mayBuy() && mayAddChips(followed) && { key: "add_chips", next: broke, work: () => addChips(followed, wallet) },
    seat.top_up_to
      ? { key: "stop_auto_top_up", amount: sum(seat.top_up_to), work: ask("set_auto_top_up") }
      : mayBuy() && !site.auto_top_up_off && { key: "auto_top_up", work: () => topUpAutomatically(followed, wallet) },
    seat.sitting_out ? { key: "come_back", next: !followed.isLive, work: ask("sit_out", { come_back: true }) } : { key: "sit_out", work: ask("sit_out") },
    { key: "leave", work: () => leave(followed) },
    showCards,
  ];
}

async function leave(followed) {
  if (followed.leavingFolds && !(await warn(say("leave_table"), [say("leaving_folds")], "fold_and_leave"))) return;
  await followed.ask("leave");
}
