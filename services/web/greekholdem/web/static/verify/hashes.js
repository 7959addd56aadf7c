// Every hash of the protocol. Bytes travel as hex text, as they do in a receipt.

import { hex, join, unhex } from "./bytes.js";
import { cardNumber } from "./cards.js";

const MOVES = { fold: 1, check: 2, call: 3, bet: 4, raise: 5 };

const FACTS = {
  ante: (fact) => [1, fact.seat, fact.amount],
  blind: (fact) => [2, fact.seat, fact.amount, fact.big],
  action: (fact) => [3, fact.seat, MOVES[fact.move], fact.amount, fact.total],
  returned: (fact) => [4, fact.seat, fact.amount],
  board: (fact) => [5, ...fact.cards.map(cardNumber)],
  shown: (fact) => [6, fact.seat, ...fact.cards.map(cardNumber)],
  mucked: (fact) => [7, fact.seat],
  pot: (fact) => [8, fact.pot, fact.amount, fact.rake, ...fact.shares.flatMap((s) => [s.seat, s.amount])],
  post: (fact) => [9, fact.seat, fact.amount],
};

function content(field) {
  if (field instanceof Uint8Array) return field;
  if (typeof field === "string") return new TextEncoder().encode(field);
  if (Array.isArray(field)) return join(field.map(content));
  const number = new Uint8Array(8);
  new DataView(number.buffer).setBigUint64(0, BigInt(field));
  return number;
}

async function H(tag, fields) {
  const framed = [`greekholdem/1/${tag}`, ...fields]
    .map(content)
    .flatMap((bytes) => [content(bytes.length).subarray(4), bytes]);
  return hex(new Uint8Array(await crypto.subtle.digest("SHA-256", join(framed))));
}

export async function keyId(publicKey) {
  return (await H("key", [publicKey])).slice(0, 16);
}

export function commitment(tableId, playerId, nonce) {
  return H("commitment", [tableId, playerId, unhex(nonce)]);
}

export function deckSeed(seal, deck) {
  return H("deck-seed", [seal.table_id, seal.hand, seal.attempt, deck]);
}

export function cutSeed(sealHash, nonces) {
  return H("cut", [sealHash, ...nonces].map(unhex));
}

export function leaf(seal, deck, slot, { card, salt }) {
  return H("leaf", [seal.table_id, seal.hand, seal.attempt, deck, slot, cardNumber(card), unhex(salt)]);
}

export function deckHash(leaves) {
  return H("deck", leaves.map(unhex));
}

export function rulesHash(currency, rules) {
  const { small_blind, big_blind, small_bet, big_bet, ante, rake_bps, rake_cap, jackpot: j } = rules;
  return H("rules", [
    currency, "greek", rules.structure,
    small_blind, big_blind, small_bet, big_bet, ante, rake_bps, rake_cap ?? "", [],
    ...(j ? [[j.drop_bps, j.least_rank, j.min_players, j.loser_bps, j.winner_bps, j.table_bps]] : []),
  ]);
}

export function sealHash(seal) {
  return H("seal", [
    seal.version, seal.table_id, seal.hand, seal.attempt,
    seal.deck_hashes.length, ...seal.deck_hashes.map(unhex),
    seal.seats.length, ...seal.seats.flatMap((s) => [s.seat, s.player_id, unhex(s.commitment)]),
    seal.button, unhex(seal.rules_hash), unhex(seal.previous_hash), seal.key_id,
  ]);
}

export function burnHash(sealHash, burn) {
  return H("burn", [unhex(sealHash), burn.missing_seats, burn.blamed, burn.key_id]);
}

export async function recordHash(record) {
  const rules = await rulesHash(record.currency ?? "", record.rules);
  const { tournament } = record;
  return H(tournament ? "tournament-record" : "record", [
    ...(tournament ? [tournament.tournament_id, tournament.level] : []),
    record.table_id, record.hand, unhex(record.seal_hash), unhex(rules), record.button,
    record.seats.length, ...record.seats.flatMap((s) => [s.seat, s.player_id, s.stack]),
    record.voided, record.ledger_key ?? "", ...record.facts.map((fact) => FACTS[fact.kind](fact)),
  ]);
}

export function closingHash(sealHash, closing) {
  return H("closing", [unhex(sealHash), unhex(closing.record_hash), closing.voided, closing.key_id]);
}
