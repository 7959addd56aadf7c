// One table's chat, on a socket of its own. It comes back by itself, unless the chat is not to be had.

import { Refusal, unavailable } from "../frame/notices.js";

const RETRY_MS = 500;
const MAX_RETRY_MS = 15_000;
const SILENCE_MS = 30_000; // A quiet chat still sends an update every 10 s.
const FINAL = ["ERROR_REASON_SWITCHED_OFF", "ERROR_REASON_TABLE_NOT_FOUND", "ERROR_REASON_FORBIDDEN"];

export class ChatLink {
  messages = new Map();
  #socket;
  #ready = false;
  #lastId = 0;
  #unanswered = new Map();
  #retryMs = RETRY_MS;
  #timer;

  /** `on` has began(), changed() and ended(). */
  constructor(tableId, on) {
    Object.assign(this, { tableId, on });
    this.#connect();
  }

  ask(kind, fields = {}) {
    if (!this.#ready) return Promise.reject(unavailable());
    this.#socket.send(JSON.stringify({ id: ++this.#lastId, [kind]: fields }));
    return new Promise((resolve, reject) => this.#unanswered.set(this.#lastId, { resolve, reject }));
  }

  close() {
    clearTimeout(this.#timer);
    Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
    this.#ready = false;
    for (const { reject } of this.#unanswered.values()) reject(unavailable());
    this.#unanswered.clear();
  }

  #connect() {
    this.#socket = new WebSocket(`${location.origin.replace("http", "ws")}/v1/chat?${new URLSearchParams({ table_id: this.tableId })}`);
    this.#socket.onopen = () => this.#socket.send("{}");
    this.#socket.onmessage = (message) => this.#hear(JSON.parse(message.data));
    this.#socket.onclose = () => this.#reconnect();
    this.#expectMore();
  }

  #reconnect() {
    this.close();
    this.#timer = setTimeout(() => this.#connect(), this.#retryMs * (1 + Math.random()));
    this.#retryMs = Math.min(2 * this.#retryMs, MAX_RETRY_MS);
  }

  #expectMore() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#reconnect(), SILENCE_MS);
  }

  #hear({ id, reply, update, error }) {
    this.#expectMore();
    if (update) return this.#updated(update);
    const waiting = this.#unanswered.get(id);
    this.#unanswered.delete(id);
    if (waiting) return error ? waiting.reject(new Refusal(error)) : waiting.resolve(reply);
    if (FINAL.includes(error?.reason)) (this.close(), this.on.ended());
  }

  #updated({ messages, removed_message_ids }) {
    const isFirst = !this.#ready;
    if (isFirst) this.messages.clear();
    [this.#ready, this.#retryMs] = [true, RETRY_MS];
    for (const id of removed_message_ids) this.messages.delete(id);
    for (const message of messages) this.messages.set(message.message_id, message);
    if (isFirst) this.on.began();
    this.on.changed();
  }
}
