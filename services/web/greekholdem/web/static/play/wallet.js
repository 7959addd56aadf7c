import { get } from "./lookups.js";

/** What the player has available. `changed` is called whenever that may be different. */
export class Wallet {
  #balances = new Map();

  constructor(changed) {
    this.changed = changed;
  }

  /** Undefined until it is known. */
  available(currency) {
    return this.#balances.get(currency)?.available;
  }

  async refresh() {
    const answer = await get("/api/balance").catch(() => null);
    for (const balance of answer?.balances ?? []) this.take(balance);
  }

  take({ currency, available, version }) {
    if (this.#balances.get(currency)?.version >= Number(version)) return;
    this.#balances.set(currency, { available: Number(available), version: Number(version) });
    this.changed();
  }
}
