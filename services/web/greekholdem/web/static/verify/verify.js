// Judges a receipt: it is "fair" or "consistent", or `CheckFailed` is thrown.

import { same } from "./bytes.js";
import { FIRST_BOARD_POSITION, firstHolePosition } from "./decks.js";
import { demand } from "./failure.js";
import { commitment, leaf, recordHash, rulesHash } from "./hashes.js";
import { checkTrust } from "./keys.js";
import { replay } from "./replay.js";
import { checkDeal, sealsOf } from "./seals.js";

const occupants = (seats) => seats.map(({ seat, player_id }) => ({ seat, player_id }));

export async function verify(receipt, keys) {
  const cut = await checkDeal(receipt, keys);
  await checkRecord(receipt, cut.sealHash);
  await checkCards(receipt, cut);
  const { nets, jackpot } = replay(receipt.record, receipt.viewer);
  demand(same(receipt.nets, nets), "payout", "the nets are not the sum of the facts");
  demand(same(receipt.jackpot, jackpot), "payout", "the jackpot's drop or shares are not what the rules give");
  const verdict = await judgeWitnesses(receipt);
  checkTrust(receipt, keys);
  return verdict;
}

async function checkRecord({ record, seal, closing }, sealHash) {
  const signed = (await recordHash(record)) === closing.record_hash && record.voided === closing.voided;
  demand(signed, "record", "the hand's record is not the one that the dealer signed");
  const terms = ({ table_id, hand, button, seats }) => [table_id, hand, button, occupants(seats)];
  const rules = await rulesHash(record.currency ?? "", record.rules);
  const sealed = record.seal_hash === sealHash && rules === seal.rules_hash;
  demand(sealed && same(terms(record), terms(seal)), "record", "the hand was not played on the seal's terms");
  if (record.tournament) checkTournament(record);
}

function checkTournament({ tournament, table_id, rules, facts }) {
  const owner = table_id.split("-").slice(0, -1).join("-");
  demand(owner === tournament.tournament_id, "record", "the table is not one of that tournament's");
  const onlyForCash = rules.rake_bps || rules.jackpot || facts.some(({ kind }) => kind === "post");
  demand(!onlyForCash, "record", "a tournament's hand has no rake, jackpot or post");
}

/** Each card that the receipt opens, as [position, {card, salt}]. */
function openings({ record, public_cards, viewer }) {
  const hole = (seat, cards) => {
    const dealt = cards.length === 2 && record.seats.some((each) => each.seat === seat);
    demand(dealt, "card", `seat ${seat} was not dealt those two cards`);
    return [firstHolePosition(seat), firstHolePosition(seat) + 1];
  };
  let board = 0;
  const facts = record.facts.filter((fact) => fact.cards);
  const positions = facts.flatMap(({ kind, seat, cards }) =>
    kind === "shown" ? hole(seat, cards) : cards.map(() => FIRST_BOARD_POSITION + board++),
  );
  demand(board <= 5, "card", "the board has more than five cards");
  const named = same(facts.flatMap((fact) => fact.cards), public_cards.map(({ card }) => card));
  demand(named, "card", "the public cards are not those that the facts name");
  if (viewer) {
    const seated = occupants(record.seats).some((each) => same([each], occupants([viewer])));
    demand(seated, "card", "the viewer was not dealt in at that seat");
    positions.push(...hole(viewer.seat, viewer.cards));
  }
  return [...public_cards, ...(viewer?.cards ?? [])].map((opened, at) => [positions[at], opened]);
}

async function checkCards(receipt, { deck, order }) {
  const found = new Map();
  for (const [position, opened] of openings(receipt)) {
    const slot = order[position];
    const sealed = (await leaf(receipt.seal, deck, slot, opened)) === receipt.leaves[slot];
    demand(sealed, "card", `${opened.card} is not the card that was sealed at its place`);
    demand((found.get(opened.card) ?? position) === position, "deck", `the deck holds ${opened.card} twice`);
    found.set(opened.card, position);
  }
}

async function judgeWitnesses(receipt) {
  const { viewer, burned } = receipt;
  let verdict = "consistent";
  const distinct = new Set(receipt.witnesses.map(({ seal, nonce }) => seal.signature + nonce));
  demand(distinct.size === receipt.witnesses.length, "witness", "a witness is given twice");
  for (const { seal, nonce } of receipt.witnesses) {
    demand(sealsOf(receipt).some((each) => same(each, seal)), "witness", "a seal that you saw is not in the receipt");
    const wasCut = same(seal, receipt.seal);
    const own = seal.seats.filter((seat) => (viewer ? seat.player_id === viewer.player_id : !wasCut));
    const promises = await Promise.all(own.map((seat) => commitment(seal.table_id, seat.player_id, nonce)));
    const promise = promises.find((each, at) => each === own[at].commitment);
    demand(promise, "witness", "the witnessed nonce is not yours in that seal");
    const spent = burned.some((burn) => burn.seal.seats.some((seat) => seat.commitment === promise));
    if (wasCut && !spent) verdict = "fair";
  }
  return verdict;
}
