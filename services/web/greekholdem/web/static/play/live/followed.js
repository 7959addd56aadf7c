// One table that this page follows for its player, whether or not it is on view.

import { Cut } from "../fairness/cut.js";
import { Secrets } from "../fairness/secrets.js";
import { page } from "../frame/page.js";
import { tableName } from "../table/terms.js";
import { tablesInFront } from "./in-front.js";
import { link } from "./link.js";
import { Table } from "./state.js";

export class Followed {
  table = null;
  shown = false; // The page has put it on view, so it is followed with or without a seat.
  #answered = Promise.withResolvers();
  #unwatch;

  /** `tell(what, followed, ...)` is told "began", "heard" with an event, "changed", and "ended" with a refusal. */
  constructor(id, tell) {
    Object.assign(this, { id, tell });
    this.cut = new Cut(this, new Secrets(id, page.playerId));
    this.watch();
  }

  /** Settles with the table's state, or with its refusal. */
  get answered() {
    return this.#answered.promise;
  }

  get name() {
    return tableName(this.id, this.table.config);
  }

  get seat() {
    const seat = this.table?.seatOf(page.playerId);
    return seat?.gone ? undefined : seat;
  }

  get waiter() {
    return this.table?.waiting.get(page.playerId);
  }

  /** Whether the player holds cards in the hand in play. */
  get isLive() {
    return Boolean(this.seat?.dealt_in && this.table.inPlay && !this.seat.folded);
  }

  /** One who is all-in has no turn to come, so leaving costs them nothing. */
  get leavingFolds() {
    return this.isLive && this.seat.stack > 0;
  }

  /** The player's own, if it is due. */
  get turn() {
    return this.seat && this.table.turn?.seat === this.seat.seat ? this.table.turn : null;
  }

  show() {
    const isNew = !this.shown;
    this.shown = true;
    if (isNew) this.cut.join();
  }

  async isOnView() {
    return this.shown || (await tablesInFront()).includes(this.id);
  }

  ask(kind, fields = {}) {
    return link.ask(kind, { table_id: this.id, ...fields });
  }

  watch() {
    this.#unwatch?.();
    const ended = (refusal) => (this.#answered.resolve(), this.tell("ended", this, refusal));
    this.#unwatch = link.watch(this.id, { update: (change) => this.#update(change), ended });
  }

  stop() {
    this.#unwatch();
    this.cut.leave();
  }

  #update(change) {
    if (change.state) {
      this.table = new Table(change.state, change.hole_cards);
      this.cut.resume(this.table, change.state.open_seal);
      this.tell("began", this);
    }
    this.table.apply(change, (kind, fact) => {
      this.cut.hear(this.table, kind, fact);
      this.tell("heard", this, kind, fact);
    });
    this.tell("changed", this);
    this.#answered.resolve();
  }
}
