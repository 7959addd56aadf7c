import { get } from "../frame/lookups.js";
import { say } from "../frame/page.js";
import { money } from "./money.js";

const IN_FLIGHT_MS = 1500;
const AT_REST_MS = 20_000; // The operator's other games spend from the same wallet, and tell us nothing.

function availableIn(balance) {
  const amount = balance?.operator_wallet ? balance.operator_balance : balance?.available;
  return amount === undefined || amount === null ? undefined : Number(amount);
}

export const availableText = (balance) => (availableIn(balance) === undefined ? say("balance_unavailable") : money(availableIn(balance), balance.currency));

/** What the player has available in one currency. `changed` is called whenever that may be different. */
export class Wallet {
  #balance;
  #currency;
  #asked = 0;
  #timer;

  constructor(changed) {
    this.changed = changed;
  }

  /** Undefined until it is known, and while the operator's wallet does not answer. */
  get available() {
    return availableIn(this.#balance);
  }

  /** The amount, or that it cannot be had. Empty until either is known. */
  get text() {
    return this.#balance ? availableText(this.#balance) : "";
  }

  async refresh(currency = this.#currency) {
    if (currency !== this.#currency) this.#balance = undefined;
    this.#currency = currency;
    clearTimeout(this.#timer);
    const asked = ++this.#asked;
    const answer = await get("/api/balance", { currency }).catch(() => null);
    if (asked !== this.#asked) return;
    if (answer) this.#keep(answer.balances[0]);
    if (!this.#balance?.operator_wallet) return;
    if (!answer) this.#keep({ ...this.#balance, operator_balance: undefined });
    const moving = Number(this.#balance.incoming) || Number(this.#balance.outgoing);
    this.#refreshIn(moving ? IN_FLIGHT_MS : AT_REST_MS);
  }

  stop() {
    clearTimeout(this.#timer);
  }

  take(change) {
    if (change.currency !== this.#currency) return;
    if (this.#balance?.operator_wallet) this.#refreshIn(IN_FLIGHT_MS / 5);
    else if (this.#balance) this.#keep(change);
    else this.refresh();
  }

  #refreshIn(ms) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => (document.hidden ? this.#refreshIn(IN_FLIGHT_MS) : this.refresh()), ms);
  }

  #keep(balance) {
    if (!balance.operator_wallet && Number(this.#balance?.version) > Number(balance.version)) return;
    this.#balance = balance;
    this.changed();
  }
}
