// The socket to the gateway. It comes back by itself, and then repeats whatever is unanswered:
// request ids make that safe. It follows one table at a time.

import { Refusal } from "../frame/notices.js";
import { page } from "../frame/page.js";

const RETRY_MS = 250;
const MAX_RETRY_MS = 4000;
const PULSE_MS = 5000;
const SILENT_PULSES_TO_GIVE_UP = 3;
const PASSING = ["ERROR_REASON_UNAVAILABLE", "ERROR_REASON_SLOW_READER", "ERROR_REASON_INTERNAL"];

let skewMs = 0;

/** By the server's clock, which sets the deadlines. */
export const now = () => Date.now() + skewMs;

export class Link {
  #socket;
  #ready = false;
  #lastId = 0;
  #unanswered = new Map();
  #tableId = "";
  #watchId = 0;
  #retryMs = RETRY_MS;
  #silentPulses = 0;

  /** `on` has update(TableUpdate), and may have ended(Refusal), balance(change) and connected(bool). */
  constructor(on) {
    this.on = on;
    this.#connect();
    setInterval(() => this.#pulse(), PULSE_MS);
  }

  watch(tableId) {
    if (this.#watchId) this.#send({ id: ++this.#lastId, unwatch: { watch_id: this.#watchId } });
    this.#tableId = tableId;
    this.#watchAfresh();
  }

  /** Gives a command to the watched table. */
  ask(kind, fields = {}) {
    const request = { request_id: crypto.randomUUID(), table_id: this.#tableId, ...fields };
    const command = { id: ++this.#lastId, [kind]: request };
    this.#send(command);
    return new Promise((resolve, reject) => this.#unanswered.set(command.id, { command, resolve, reject }));
  }

  #connect() {
    this.#socket = new WebSocket(`${location.origin.replace("http", "ws")}/v1/play`);
    this.#socket.onopen = () => this.#socket.send("{}");
    this.#socket.onmessage = (message) => this.#hear(JSON.parse(message.data));
    this.#socket.onclose = () => this.#reconnect();
  }

  #reconnect() {
    Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
    this.#socket = null;
    this.#ready = false;
    this.#silentPulses = 0;
    this.on.connected?.(false);
    setTimeout(() => this.#connect(), this.#retryMs * (1 + Math.random()));
    this.#retryMs = Math.min(2 * this.#retryMs, MAX_RETRY_MS);
  }

  /** A phone that changes networks is never told that its socket is dead, and cannot send a ping. */
  #pulse() {
    if (!this.#socket) return;
    if (++this.#silentPulses >= SILENT_PULSES_TO_GIVE_UP) this.#reconnect();
    else if (this.#silentPulses > 1) this.#send({ id: ++this.#lastId, unwatch: {} }); // Harmless, and answered.
  }

  #send(command) {
    if (this.#ready) this.#socket.send(JSON.stringify({ commands: [command] }));
  }

  #watchAfresh() {
    this.#watchId = this.#tableId ? ++this.#lastId : 0;
    if (this.#watchId) this.#send({ id: this.#watchId, watch: { table_id: this.#tableId, allow_tournament: Boolean(page.tournamentId) } });
  }

  #hear(frame) {
    this.#silentPulses = 0;
    if (frame.error) {
      if (frame.error.reason === "ERROR_REASON_UNAUTHENTICATED" && !this.#ready) location.reload();
    } else if (!this.#ready) {
      this.#greeted(frame);
    } else {
      this.#retryMs = RETRY_MS;
      this.on.connected?.(true);
      for (const { watch_id, update, ended } of frame.updates) {
        if (Number(watch_id) !== this.#watchId) continue;
        if (update) this.on.update(update);
        if (ended) this.#watchEnded(ended);
      }
      for (const reply of frame.replies) this.#answered(reply);
      for (const change of frame.balances) this.on.balance?.(change);
    }
  }

  #greeted({ player_id, time_ms }) {
    if (player_id !== page.playerId) return location.reload(); // The session has ended, or changed.
    skewMs = time_ms - Date.now();
    this.#ready = true;
    this.#watchAfresh();
    for (const { command } of this.#unanswered.values()) this.#send(command);
  }

  #answered(reply) {
    const id = Number(reply.id);
    if (id === this.#watchId && reply.error) this.#watchEnded(reply.error);
    const waiting = this.#unanswered.get(id);
    if (!waiting) return;
    if (reply.error?.reason === "ERROR_REASON_UNAVAILABLE") {
      setTimeout(() => this.#send(waiting.command), RETRY_MS);
      return;
    }
    this.#unanswered.delete(id);
    if (reply.error) waiting.reject(new Refusal(reply.error));
    else waiting.resolve(reply);
  }

  #watchEnded(error) {
    const ended = this.#watchId;
    if (!PASSING.includes(error.reason)) return this.on.ended?.(new Refusal(error));
    setTimeout(() => this.#watchId === ended && this.#watchAfresh(), 4 * RETRY_MS);
  }
}
