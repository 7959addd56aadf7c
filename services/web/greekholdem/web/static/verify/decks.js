// A deck from its secret, and the cut from the nonces.

import { hex, unhex } from "./bytes.js";
import { cardText } from "./cards.js";
import { Generator } from "./generator.js";
import { cutSeed, deckHash, deckSeed, leaf } from "./hashes.js";

const SALT_BYTES = 16;
export const FIRST_BOARD_POSITION = 20;

export const firstHolePosition = (seat) => 2 * (seat - 1);

export async function buildDeck(seal, deck, secret) {
  const generator = await Generator.from(unhex(secret + (await deckSeed(seal, deck))));
  const salts = await generator.request(52 * SALT_BYTES);
  const slots = (await generator.shuffle()).map((number, slot) => ({
    card: cardText(number),
    salt: hex(salts.subarray(slot * SALT_BYTES, (slot + 1) * SALT_BYTES)),
  }));
  const leaves = await Promise.all(slots.map((opened, slot) => leaf(seal, deck, slot, opened)));
  return { slots, leaves, hash: await deckHash(leaves) };
}

/** Which deck is played, and its slot at each position. */
export async function makeCut(sealHash, nonces) {
  const generator = await Generator.from(unhex(await cutSeed(sealHash, nonces)));
  const deck = (await generator.nextByte()) % 2;
  return { deck, order: await generator.shuffle() };
}
