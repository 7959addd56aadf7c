// This browser's nonces and witnesses for one player at one table, kept across a reload.

const PREFIX = "greekholdem-cut:";
const MAX_UNSPENT = 8;
const MAX_WITNESSES = 50;
const KEPT_MS = 24 * 3_600_000;

export class Secrets {
  constructor(tableId, playerId) {
    this.tableId = tableId;
    this.key = PREFIX + JSON.stringify([tableId, playerId]);
    for (const key of Object.keys(localStorage).filter((each) => each.startsWith(PREFIX))) {
      if (JSON.parse(localStorage.getItem(key)).savedMs < Date.now() - KEPT_MS) localStorage.removeItem(key);
    }
  }

  /** Each is {commitment, nonce}. */
  get unspent() {
    return this.#read().unspent;
  }

  /** Each is {commitment, nonce, seal, next}, where `next` is the commitment sent with the nonce. */
  get witnesses() {
    return this.#read().witnesses;
  }

  add(secret) {
    this.#write([...this.unspent, secret].slice(-MAX_UNSPENT), this.witnesses);
  }

  /** In one write, so that a nonce is never both spent and unspent. */
  spend(witness) {
    const unspent = this.unspent.filter(({ commitment }) => commitment !== witness.commitment);
    this.#write(unspent, [...this.witnesses, witness].slice(-MAX_WITNESSES));
  }

  #read() {
    return JSON.parse(localStorage.getItem(this.key)) ?? { unspent: [], witnesses: [] };
  }

  #write(unspent, witnesses) {
    localStorage.setItem(this.key, JSON.stringify({ unspent, witnesses, savedMs: Date.now() }));
  }
}
