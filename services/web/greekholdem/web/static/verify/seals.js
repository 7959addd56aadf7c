// The checks of what the dealer promised before the deal: signature, seal, chain, burn, cut and deck.

import { buildDeck, makeCut } from "./decks.js";
import { demand } from "./failure.js";
import { burnHash, closingHash, commitment, deckHash, sealHash } from "./hashes.js";
import { checkSignature } from "./keys.js";

const ascending = (numbers) => numbers.every((number, at) => !at || numbers[at - 1] < number);
const committed = (seal) => seal.seats.filter((seat) => seat.commitment);

export const sealsOf = (receipt) => [...receipt.burned.map((burn) => burn.seal), receipt.seal];

/** Gives the cut, with the hash of the seal that was cut. */
export async function checkDeal(receipt, keys) {
  const { burned, seal, closing } = receipt;
  const seals = sealsOf(receipt);
  const hashes = await Promise.all(seals.map(sealHash));
  for (const [at, each] of seals.entries()) await checkSignature(keys, each, hashes[at], "a seal");
  for (const [at, burn] of burned.entries()) await checkSignature(keys, burn, await burnHash(hashes[at], burn), "a burn");
  await checkSignature(keys, closing, await closingHash(hashes.at(-1), closing), "the closing");

  seals.forEach(checkSeal);
  demand(seal.attempt === seals.length, "burn", "an earlier attempt is not shown");
  checkChain(seals, hashes);
  for (const burn of burned) await checkBurn(burn);

  await checkNonces(receipt);
  const cut = await makeCut(hashes.at(-1), receipt.nonces);
  await checkSecret(seal, 1 - cut.deck, receipt.unplayed_secret);
  const whole = receipt.leaves.length === 52 && (await deckHash(receipt.leaves)) === seal.deck_hashes[cut.deck];
  demand(whole, "deck", "the leaves are not those of the deck that the cut picked");
  return { ...cut, sealHash: hashes.at(-1) };
}

function checkSeal({ version, deck_hashes, seats, button }) {
  const numbers = seats.map(({ seat }) => seat);
  const players = new Set(seats.map(({ player_id }) => player_id));
  demand(version === 1 && deck_hashes.length === 2, "seal", "a seal must be of version 1, with two decks");
  demand(seats.length >= 2 && ascending([0, ...numbers, 11]), "seal", "a seal needs 2 to 10 seats, in order");
  demand(players.size === seats.length, "seal", "a player has two seats");
  demand(numbers.includes(button), "seal", "the button is on an empty seat");
}

function checkChain(seals, hashes) {
  const [first] = seals;
  demand(first.hand > 0 && (first.hand === 1) === !first.previous_hash, "chain", "only a table's first seal follows none");
  for (const [at, seal] of seals.entries()) {
    const follows = seal.attempt === at + 1 && (!at || seal.previous_hash === hashes[at - 1]);
    const sameHand = seal.table_id === first.table_id && seal.hand === first.hand;
    demand(follows && sameHand, "chain", `attempt ${at + 1} does not follow the one before`);
  }
}

async function checkBurn({ seal, secrets, missing_seats: missing }) {
  const owing = committed(seal).map(({ seat }) => seat);
  const fits = missing.length && ascending(missing) && missing.every((seat) => owing.includes(seat));
  demand(fits, "burn", "a burn must name seats that owed a nonce");
  demand(secrets.length === 2, "deck", "a burn must open both decks");
  for (const deck of [0, 1]) await checkSecret(seal, deck, secrets[deck]);
}

async function checkNonces({ seal, nonces }) {
  const seats = committed(seal);
  demand(nonces.length === seats.length, "cut", "the cut needs one nonce for each commitment");
  for (const [at, seat] of seats.entries()) {
    const opens = (await commitment(seal.table_id, seat.player_id, nonces[at])) === seat.commitment;
    demand(opens, "cut", `the nonce of seat ${seat.seat} is not the one that it committed to`);
  }
}

async function checkSecret(seal, deck, secret) {
  const { hash } = await buildDeck(seal, deck, secret);
  demand(hash === seal.deck_hashes[deck], "deck", `deck ${deck} of attempt ${seal.attempt} is not what its secret gives`);
}
