// The player's part in the cut. A nonce answers one seal and no other, whatever becomes of that
// seal: whoever had it for a second could choose the deal. So it is stored as spent before it is
// sent, one step runs at a time, and of several tabs only one takes part.
//
// For a table that is not on view it answers with the nonces that it has, but commits to no other:
// the player may be playing there on another device, whose commitment that would replace.

import { base64, hex, same, unbase64, unhex } from "../../verify/bytes.js";
import { commitment } from "../../verify/hashes.js";
import { notify } from "../frame/notices.js";
import { page, say } from "../frame/page.js";
import { now } from "../live/link.js";

// The seal has closed, or the seat is on its way out. The table's events tell the rest.
const OVERTAKEN = ["STALE_SEAL", "NOT_SEATED", "TABLE_CLOSED"];

const toWire = (text) => base64(unhex(text));
const fromWire = (text) => hex(unbase64(text));

/** As a receipt writes it. */
function sealOf(sent) {
  const { version, table_id, attempt, button, key_id } = sent;
  return {
    version, table_id, attempt, button, key_id,
    hand: Number(sent.hand),
    deck_hashes: sent.deck_hashes.map(fromWire),
    seats: sent.seats.map(({ seat, player_id, commitment }) => ({ seat, player_id, commitment: fromWire(commitment) })),
    rules_hash: fromWire(sent.rules_hash),
    previous_hash: fromWire(sent.previous_hash),
    signature: fromWire(sent.signature),
  };
}

export class Cut {
  #steps = Promise.resolve();
  #leading = false;
  #seat = 0;
  #openSeal = null;
  #answeredInTime = false;
  #left = Promise.withResolvers();

  constructor(followed, secrets) {
    Object.assign(this, { followed, secrets });
    navigator.locks.request(secrets.key, () => {
      this.#leading = true;
      this.#step(() => this.#join());
      return this.#left.promise; // Held until the page goes, or turns to another table.
    });
  }

  /** The page no longer follows this table. */
  leave() {
    this.#seat = 0;
    this.#left.resolve();
  }

  /** For the wire. Empty in a tab that does not lead. */
  async newCommitment() {
    return this.#leading ? toWire(await this.#newSecret()) : "";
  }

  resume(table, openSeal) {
    this.#seat = table.seatOf(page.playerId)?.seat ?? 0;
    this.#openSeal = openSeal ?? null;
    this.join();
  }

  join() {
    this.#step(() => this.#join());
  }

  hear(table, kind, fact) {
    const seat = (this.#seat = table.seatOf(page.playerId)?.seat ?? 0);
    if (kind === "entry_seated") {
      if (fact.seat === seat) this.#step(() => this.#commit());
    } else if (kind === "decks_sealed") {
      this.#openSeal = fact.seal;
      this.#step(() => this.#answer(sealOf(fact.seal), Number(fact.deadline_ms)));
    } else if (kind === "reveals_closed") {
      this.#openSeal = null;
      if (fact.missing_seats.includes(seat)) this.#step(() => this.#missed(fact.blamed));
    }
  }

  #step(work) {
    if (this.#leading && this.#seat) this.#steps = this.#steps.then(work).catch(reportError);
  }

  async #join() {
    const seal = this.#openSeal && sealOf(this.#openSeal);
    if (seal?.seats.some((seat) => seat.player_id === page.playerId)) await this.#answer(seal, 0);
    else await this.#commit();
  }

  async #answer(seal, deadlineMs) {
    const promised = seal.seats.find((seat) => seat.player_id === page.playerId)?.commitment;
    if (promised === undefined) return;
    this.#answeredInTime = false;
    const matches = (secret) => secret.commitment === promised;
    let witness = this.secrets.witnesses.find(matches);
    if (seal.table_id !== this.secrets.tableId || (witness && !same(witness.seal, seal))) {
      return notify(say("false_seal"), { lasting: true });
    }
    if (!witness) {
      const secret = this.secrets.unspent.find(matches);
      if (!secret) {
        const isAway = !promised && this.followed.seat?.sitting_out; // A tournament deals them in, but never waits for their nonce.
        if (!isAway && (await this.followed.isOnView())) notify(say("left_out"));
        return this.#commit();
      }
      witness = { ...secret, seal, next: await this.#newSecret() };
      this.secrets.spend(witness);
    }
    const { hand, attempt } = seal;
    const secrets = { nonce: toWire(witness.nonce), next_commitment: toWire(witness.next) };
    this.#send("reveal_nonce", { request_id: "reveal", hand, attempt, ...secrets });
    this.#answeredInTime = now() < deadlineMs;
  }

  async #missed(blamed) {
    if (blamed && this.#answeredInTime) notify(say("blamed"), { lasting: true });
    await this.#commit();
  }

  async #commit() {
    if (!(await this.followed.isOnView())) return;
    this.#send("commit_nonce", { commitment: toWire(await this.#newSecret()) });
  }

  async #newSecret() {
    const nonce = hex(crypto.getRandomValues(new Uint8Array(32)));
    const secret = { nonce, commitment: await commitment(this.secrets.tableId, page.playerId, nonce) };
    this.secrets.add(secret);
    return secret.commitment;
  }

  #send(kind, fields) {
    this.followed.ask(kind, fields).catch((refusal) => OVERTAKEN.includes(refusal.reason) || notify(refusal.message));
  }
}
