// Plays the hand again by the rules. It takes only posts, moves and cards from the record, and works out
// every other fact for itself.

import { Round, wager } from "./betting.js";
import { same } from "./bytes.js";
import { least, total } from "./chips.js";
import { demand } from "./failure.js";
import { jackpotOf, payPots, qualifies } from "./pots.js";
import { valueOfHand } from "./ranking.js";

const STREET_CARDS = [3, 1, 1];

class Voided extends Error {}

/** Gives the `nets` and the `jackpot` that the receipt must state. */
export function replay(record, viewer) {
  try {
    return new Replay(record, viewer).play();
  } catch (error) {
    if (!(error instanceof Voided)) throw error;
    return { nets: record.seats.map(({ seat }) => ({ seat, net: 0n })), jackpot: { drop: 0n, shares: [] } };
  }
}

/** Clockwise, with `last` at the end. */
function after(players, last) {
  const next = players.indexOf(last) + 1;
  return [...players.slice(next), ...players.slice(0, next)];
}

class Replay {
  #at = 0;
  #board = [];

  constructor(record, viewer) {
    this.record = record;
    this.viewer = viewer;
    this.seated = record.seats.map(({ seat, stack }) => ({
      seat, stack, bet: 0n, put: 0n, folded: false, posted: false, value: 0,
    }));
    this.players = after(this.seated, this.seated.find((player) => player.seat === record.button));
  }

  get #live() {
    return this.players.filter((player) => !player.folded);
  }

  play() {
    const bigBlind = this.#post();
    let showsFirst = null;
    for (let street = 0; ; street++) {
      const round = this.#bet(street, street ? this.players.at(-1) : bigBlind);
      if (round.hadAction) showsFirst = round.aggressor;
      if (this.#live.length === 1) break;
      if (street === STREET_CARDS.length || this.#live.filter((player) => player.stack).length < 2) {
        this.#showDown(showsFirst ?? this.players[0]);
        break;
      }
      this.#deal(street);
    }
    return this.#pay();
  }

  #post() {
    const { ante, small_blind, big_blind } = this.record.rules;
    for (const player of this.players) {
      const tooLittle = this.record.tournament ? 0n : ante;
      demand(player.stack > tooLittle, "play", `seat ${player.seat} has too little to be dealt in`);
      const amount = least(ante, player.stack);
      player.stack -= amount;
      player.put += amount;
      if (amount) this.#expect({ kind: "ante", seat: player.seat, amount });
    }
    const [small, big] = this.players.length === 2 ? this.players.toReversed() : this.players;
    for (const [player, blind] of [[small, small_blind], [big, big_blind]]) {
      wager(player, least(blind, player.stack));
      this.#expect({ kind: "blind", seat: player.seat, amount: player.bet, big: player === big });
    }
    for (const player of this.players.slice(2)) {
      const { kind, seat } = this.record.facts[this.#at] ?? {};
      if (kind !== "post" || seat !== player.seat) continue;
      player.posted = true;
      wager(player, least(big_blind, player.stack));
      this.#expect({ kind, seat, amount: player.bet });
    }
    return big;
  }

  #bet(street, last) {
    const round = new Round(this.record.rules, this.players, street);
    while ((last = after(this.players, last).find((player) => round.isDue(player)))) {
      this.#expect(round.act(last, this.#peek("action")));
    }
    const [top, next] = this.players.toSorted((a, b) => Number(b.bet - a.bet));
    const unmatched = top.folded ? 0n : top.bet - next.bet;
    if (unmatched) this.#expect({ kind: "returned", seat: top.seat, amount: unmatched });
    wager(top, -unmatched);
    for (const player of this.players) player.bet = 0n;
    return round;
  }

  #deal(street) {
    const { cards } = this.#peek("board");
    this.#expect({ kind: "board", cards: cards.slice(0, STREET_CARDS[street]) });
    demand(cards.length === STREET_CARDS[street], "play", "a street has too few cards");
    this.#board.push(...cards);
  }

  #showDown(first) {
    const order = [first, ...after(this.players, first).slice(0, -1)].filter((player) => !player.folded);
    if (order.every((player) => player.stack)) {
      for (const player of order) this.#showOrMuck(player);
      return;
    }
    const holes = order.map((player) => this.#show(player));
    while (this.#board.length < 5) this.#deal(Math.max(this.#board.length - 2, 0));
    order.forEach((player, place) => (player.value = valueOfHand(holes[place], this.#board)));
  }

  #show({ seat }) {
    const { cards } = this.#peek("shown");
    this.#expect({ kind: "shown", seat, cards });
    return cards;
  }

  #showOrMuck(player) {
    const best = Math.max(...this.players.map((each) => each.value));
    const mustShow = (value) => value >= best || qualifies(this.record.rules, this.players, value);
    if (best && this.#peek("shown", "mucked").kind === "mucked") {
      this.#expect({ kind: "mucked", seat: player.seat });
      const own = this.viewer?.seat === player.seat && this.viewer.cards.map(({ card }) => card);
      demand(!own || !mustShow(valueOfHand(own, this.#board)), "play", "your hand should not have been mucked");
    } else {
      player.value = valueOfHand(this.#show(player), this.#board);
      demand(mustShow(player.value), "play", `seat ${player.seat} was made to show a beaten hand`);
    }
  }

  #pay() {
    const { rules, facts, voided } = this.record;
    const pots = payPots(this.players, rules, this.#board.length > 0);
    for (const pot of pots) this.#expect(pot, facts[this.#at]?.kind === "pot" ? "payout" : "play");
    demand(this.#at === facts.length && !voided, "play", "the record goes on after the hand is over");
    const shares = pots.flatMap((pot) => pot.shares);
    const won = (seat) => total(shares.filter((share) => share.seat === seat).map((share) => share.amount));
    return {
      nets: this.seated.map(({ seat, put }) => ({ seat, net: won(seat) - put })),
      jackpot: jackpotOf(this.players, rules, total(pots.map((pot) => pot.rake))),
    };
  }

  /** The next fact, at a point where the hand waits for a move or for cards. */
  #peek(...kinds) {
    const fact = this.record.facts[this.#at];
    if (!fact && this.record.voided) throw new Voided();
    demand(kinds.includes(fact?.kind), "play", `fact ${this.#at + 1} should be of the kind ${kinds[0]}`);
    return fact;
  }

  #expect(fact, check = "play") {
    const stated = this.record.facts[this.#at++];
    demand(same(stated, fact), check, `fact ${this.#at} is not what the rules give`);
  }
}
