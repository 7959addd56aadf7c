// Sitting down, buying chips, sitting out and leaving.

import { el, redraw } from "../frame/dom.js";
import { actionButton } from "../frame/notices.js";
import { page, say } from "../frame/page.js";
import { playAsGuest } from "../lobby/guest.js";
import { askAmount } from "./dialogs.js";

const USUAL_BUY_IN_BIG_BLINDS = 100;
const CLOSED = ["TABLE_STATUS_CLOSING", "TABLE_STATUS_RETIRING", "TABLE_STATUS_CLOSED"];

export const maySit = (table) => !table.config.tournament && !table.seatOf(page.playerId) && !CLOSED.includes(table.status);

function usualBuyIn({ big_blind, min_buy_in, max_buy_in }) {
  return Math.min(Math.max(USUAL_BUY_IN_BIG_BLINDS * big_blind, min_buy_in), max_buy_in);
}

export class Sitting {
  #work = new Map(); // As of the latest state, for a button outlives the state that it was drawn for.

  constructor(link, cut, wallet) {
    Object.assign(this, { link, cut, wallet });
  }

  async choose(table, seat = 0) {
    if (!page.playerId) {
      if (page.local) return playAsGuest(table.id, seat);
      return location.assign(`/sign-in?${new URLSearchParams({ next: location.pathname })}`);
    }
    const amount = await this.#ask("take_a_seat", table.config, Number(table.config.min_buy_in), 0);
    if (amount) await this.sit(table, seat, amount);
  }

  async sit({ config }, seat, buy_in = usualBuyIn(config)) {
    await this.link.ask("sit", { seat, buy_in, currency: config.currency, commitment: await this.cut.newCommitment() });
  }

  draw(element, table) {
    const held = this.wallet.text;
    const offers = this.#offers(table);
    element.hidden = !held && !offers.length;
    // Apart, or a new balance would replace a button in the middle of a click.
    const [purse, buttons] = element.children;
    purse.hidden = !held;
    if (!purse.hidden) redraw(purse, [held], () => [el("span.muted", say("wallet")), el("b", held)]);
    redraw(buttons, offers.map(([key]) => key), () => offers.map(([key]) => actionButton("small", key, () => this.#work.get(key)())));
    this.#work = new Map(offers);
  }

  #offers(table) {
    const ask = (kind, fields) => () => this.link.ask(kind, fields);
    const seat = table.seatOf(page.playerId);
    if (!seat) {
      if (!maySit(table)) return [];
      const waiter = table.waiting.get(page.playerId);
      const taken = table.seats.size + [...table.waiting.values()].filter((each) => each.seat).length;
      const free = waiter ? waiter.seat : taken < table.config.seats;
      return [
        free && ["take_a_seat", () => this.choose(table)],
        waiter && ["stop_waiting", ask("wait", { give_up: true })],
        !free && !waiter && page.playerId && ["wait", ask("wait")],
      ].filter(Boolean);
    }
    if (seat.leaving || seat.reserved || seat.gone) return [];
    const held = seat.stack + seat.pending_chips;
    const unshown = table.result && !table.result.voided && seat.dealt_in && !seat.folded && !seat.shown.length;
    const showCards = unshown && ["show_cards", ask("show_cards", { hand: table.hand })];
    if (table.config.tournament) return [!seat.sitting_out && ["step_away", ask("sit_out")], showCards].filter(Boolean);
    const mayPost = table.config.allow_posting && table.inPlay && !seat.dealt_in && !seat.sitting_out;
    return [
      mayPost && [seat.posting ? "wait_for_blind" : "post_blind", ask("post_blind", { cancel: Boolean(seat.posting) })],
      held < table.config.max_buy_in && ["add_chips", () => this.#topUp(table.config, held)],
      [seat.sitting_out ? "come_back" : "sit_out", ask("sit_out", { come_back: Boolean(seat.sitting_out) })],
      ["leave", ask("leave")],
      showCards,
    ].filter(Boolean);
  }

  async #topUp(config, held) {
    const amount = await this.#ask("add_chips", config, 1, held);
    if (amount) await this.link.ask("top_up", { amount, currency: config.currency });
  }

  #ask(title, config, least, held) {
    const { currency } = config;
    const start = Math.min(usualBuyIn(config) - held, this.wallet.available ?? Infinity);
    return askAmount(title, { least, most: config.max_buy_in - held, start, currency, wallet: this.wallet.text });
  }
}
