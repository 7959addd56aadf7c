// HMAC_DRBG with SHA-256, and the shuffle that draws from it.

import { join } from "./bytes.js";

const HMAC = { name: "HMAC", hash: "SHA-256" };
const importKey = (bytes) => crypto.subtle.importKey("raw", bytes, HMAC, false, ["sign"]);

export class Generator {
  #key;
  #value = new Uint8Array(32).fill(1);
  #unread = [];

  static async from(seed) {
    const generator = new Generator();
    generator.#key = await importKey(new Uint8Array(32));
    await generator.#stir([0, ...seed]);
    await generator.#stir([1, ...seed]);
    return generator;
  }

  async request(size) {
    const blocks = [];
    while (blocks.length * 32 < size) blocks.push((this.#value = await this.#mac(this.#value)));
    await this.#stir([0]);
    return join(blocks).subarray(0, size);
  }

  async nextByte() {
    if (!this.#unread.length) this.#unread = [...(await this.request(64))];
    return this.#unread.shift();
  }

  async shuffle() {
    const order = [...Array(52).keys()];
    for (let n = 52; n >= 2; n--) {
      let byte;
      do byte = await this.nextByte();
      while (byte >= 256 - (256 % n));
      [order[n - 1], order[byte % n]] = [order[byte % n], order[n - 1]];
    }
    return order;
  }

  async #stir(data) {
    this.#key = await importKey(await this.#mac(join([this.#value, data])));
    this.#value = await this.#mac(this.#value);
  }

  async #mac(data) {
    return new Uint8Array(await crypto.subtle.sign(HMAC, this.#key, data));
  }
}
