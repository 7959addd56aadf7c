// The page's one socket to the gateway. It comes back by itself, and then repeats whatever is
// unanswered: request ids make that safe.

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

/** It opens with the first watch. Its events are "online", when that changes, and "balance". */
class Link extends EventTarget {
  online = true;
  #socket; // Null between two attempts.
  #ready = false;
  #lastId = 0;
  #unanswered = new Map();
  #watches = new Set();
  #retryMs = RETRY_MS;
  #silentPulses = 0;

  /** `on` has update(TableUpdate), and may have ended(Refusal). It gives the function that stops it. */
  watch(tableId, on) {
    const watch = { tableId, on };
    this.#watches.add(watch);
    this.#watchAfresh(watch);
    if (this.#socket === undefined) {
      this.#connect();
      setInterval(() => this.#pulse(), PULSE_MS);
    }
    return () => this.#watches.delete(watch) && this.#send({ id: ++this.#lastId, unwatch: { watch_id: watch.id } });
  }

  ask(kind, fields) {
    const command = { id: ++this.#lastId, [kind]: { request_id: crypto.randomUUID(), ...fields } };
    this.#send(command);
    return new Promise((resolve, reject) => this.#unanswered.set(command.id, { command, resolve, reject }));
  }

  /** A socket ends with the token that opened it, so a new token needs a new one. */
  reopen() {
    if (!this.#socket) return;
    for (const watch of this.#watches) watch.reopenedAt = watch.seq;
    this.#close();
    this.#connect();
  }

  #connect() {
    this.#socket = new WebSocket(`${location.origin.replace("http", "ws")}/v1/play`);
    this.#socket.onopen = () => this.#socket.send("{}");
    this.#socket.onmessage = (message) => this.#hear(JSON.parse(message.data));
    this.#socket.onclose = () => this.#reconnect();
  }

  #close() {
    Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
    this.#socket = null;
    this.#ready = false;
    this.#silentPulses = 0;
  }

  #reconnect() {
    this.#close();
    this.#setOnline(false);
    setTimeout(() => this.#connect(), this.#retryMs * (1 + Math.random()));
    this.#retryMs = Math.min(2 * this.#retryMs, MAX_RETRY_MS);
  }

  #setOnline(online) {
    if (this.online === online) return;
    this.online = online;
    this.dispatchEvent(new Event("online"));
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

  #watchAfresh(watch) {
    watch.id = ++this.#lastId;
    this.#send({ id: watch.id, watch: { table_id: watch.tableId, allow_tournament: Boolean(page.tournamentId) } });
  }

  #watchOf(id) {
    return [...this.#watches].find((watch) => watch.id === Number(id));
  }

  #hear(frame) {
    this.#silentPulses = 0;
    if (frame.error) {
      if (frame.error.reason === "ERROR_REASON_UNAUTHENTICATED" && !this.#ready) location.reload();
    } else if (!this.#ready) {
      this.#greeted(frame);
    } else {
      this.#retryMs = RETRY_MS;
      this.#setOnline(true);
      for (const { watch_id, update, ended } of frame.updates) {
        const watch = this.#watchOf(watch_id);
        if (watch && update) this.#updated(watch, update);
        if (watch && ended) this.#watchEnded(watch, ended);
      }
      for (const reply of frame.replies) this.#answered(reply);
      for (const detail of frame.balances) this.dispatchEvent(new CustomEvent("balance", { detail }));
    }
  }

  #greeted({ player_id, time_ms }) {
    if (player_id !== page.playerId) return location.reload(); // The session has ended, or changed.
    skewMs = time_ms - Date.now();
    this.#ready = true;
    for (const watch of this.#watches) this.#watchAfresh(watch);
    for (const { command } of this.#unanswered.values()) this.#send(command);
  }

  #updated(watch, update) {
    // Events tell more than a state does, so if none was missed, the page keeps what it has.
    const missedNothing = update.state && update.state.seq === watch.reopenedAt;
    watch.reopenedAt = undefined;
    watch.seq = update.events.at(-1)?.seq ?? update.state?.seq ?? watch.seq;
    watch.on.update(missedNothing ? { ...update, state: undefined } : update);
  }

  #answered(reply) {
    const id = Number(reply.id);
    const watch = this.#watchOf(id);
    if (watch && reply.error) this.#watchEnded(watch, reply.error);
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

  #watchEnded(watch, error) {
    const ended = watch.id;
    if (!PASSING.includes(error.reason)) return watch.on.ended?.(new Refusal(error));
    setTimeout(() => this.#watchOf(ended) && this.#watchAfresh(watch), 4 * RETRY_MS);
  }
}

export const link = new Link();
