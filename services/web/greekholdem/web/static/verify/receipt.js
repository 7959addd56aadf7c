// The shape of a receipt. Amounts stay BigInt, since a table's chips can pass 2^53.

import { demand } from "./failure.js";
import { parse } from "./json.js";

export const MAX_RECEIPT_BYTES = 4 * 1024 * 1024;
const MAX_LIST_ITEMS = 50_000;

const leaf = (what, fits, convert = (value) => value) => (value, path) => {
  demand(fits(value), "format", `${path} must be ${what}`);
  return convert(value);
};
const whole = (least, most, convert) =>
  leaf(`from ${least} to ${most}`, (n) => typeof n === "bigint" && n >= least && n <= most, convert);
const like = (what, pattern) => leaf(what, (value) => typeof value === "string" && pattern.test(value));
const oneOf = (...choices) => leaf(choices.join(" or "), (value) => choices.includes(value));
const orNull = (read) => (value, path) => (value === null ? null : read(value, path));
const bytes = (size) => like(`${size} bytes in hex`, new RegExp(`^[0-9a-f]{${2 * size}}$`));

const list = (read) => (value, path) => {
  demand(Array.isArray(value) && value.length <= MAX_LIST_ITEMS, "format", `${path} must be a list`);
  return value.map((item, index) => read(item, `${path}[${index}]`));
};

const object = (fields) => (value, path) => {
  const names = Object.keys(fields);
  const fits = value && Object.keys(value).length === names.length;
  demand(fits, "format", `${path} must have exactly the fields ${names.join(", ")}`);
  return Object.fromEntries(names.map((name) => [name, fields[name](value[name], `${path}.${name}`)]));
};

const number = whole(0n, BigInt(Number.MAX_SAFE_INTEGER), Number);
const amount = whole(0n, 2n ** 64n - 1n);
const flag = oneOf(true, false);
const text = leaf("text", (value) => typeof value === "string" && value.isWellFormed());
const hash = bytes(32);
const hashOrNone = like("a hash, or empty", /^([0-9a-f]{64})?$/);
const card = like("a card", /^[2-9TJQKA][cdhs]$/);
const openedCards = list(object({ card, salt: bytes(16) }));
const signed = { key_id: text, signature: bytes(64) };
const seat = number;

const FACTS = {
  ante: { seat, amount },
  blind: { seat, amount, big: flag },
  post: { seat, amount },
  action: { seat, move: oneOf("fold", "check", "call", "bet", "raise"), amount, total: amount },
  returned: { seat, amount },
  board: { cards: list(card) },
  shown: { seat, cards: list(card) },
  mucked: { seat },
  pot: { pot: number, amount, rake: amount, shares: list(object({ seat, amount })) },
};

function fact(value, path) {
  const kind = oneOf(...Object.keys(FACTS));
  return object({ kind, ...FACTS[kind(value?.kind, `${path}.kind`)] })(value, path);
}

const seal = object({
  version: number, table_id: text, hand: number, attempt: number, deck_hashes: list(hash),
  seats: list(object({ seat, player_id: text, commitment: hashOrNone })),
  button: seat, rules_hash: hash, previous_hash: hashOrNone, ...signed,
});

const jackpotTerms = object({
  drop_bps: number, least_rank: number, min_players: number,
  loser_bps: number, winner_bps: number, table_bps: number,
});

const rules = object({
  structure: oneOf("classic", "limit", "pot-limit", "no-limit"),
  small_blind: amount, big_blind: amount, small_bet: amount, big_bet: amount, ante: amount,
  rake_bps: number, rake_cap: orNull(amount), jackpot: orNull(jackpotTerms),
});

const hand = {
  table_id: text, hand: number, seal_hash: hash, rules, button: seat,
  seats: list(object({ seat, player_id: text, stack: amount })),
  facts: list(fact), voided: flag,
};
const cashRecord = object({ ...hand, currency: text, ledger_key: text });
const level = whole(1n, BigInt(Number.MAX_SAFE_INTEGER), Number);
const tournamentRecord = object({ tournament: object({ tournament_id: text, level }), ...hand });
const record = (value, path) => (value?.tournament ? tournamentRecord : cashRecord)(value, path);

const receipt = object({
  format: oneOf("greekholdem-receipt"),
  version: whole(1n, 3n, Number),
  viewer: orNull(object({ seat, player_id: text, cards: openedCards })),
  record,
  nets: list(object({ seat, net: whole(-(2n ** 64n), 2n ** 64n) })),
  jackpot: object({ drop: amount, shares: list(object({ seat, bps: number })) }),
  public_cards: openedCards,
  burned: list(object({ seal, secrets: list(hash), missing_seats: list(seat), blamed: flag, ...signed })),
  seal,
  nonces: list(hash),
  leaves: list(hash),
  unplayed_secret: hash,
  closing: object({ record_hash: hash, voided: flag, ...signed }),
  witnesses: list(object({ seal, nonce: hash })),
});

export function readReceipt(json) {
  demand(json.length <= MAX_RECEIPT_BYTES, "format", "it is larger than 4 MiB");
  const read = receipt(parse(json), "receipt");
  const hasPost = read.record.facts.some(({ kind }) => kind === "post");
  const version = read.record.tournament ? 3 : hasPost ? 2 : 1;
  demand(read.version === version, "format", `a receipt of this hand has version ${version}`);
  return read;
}
