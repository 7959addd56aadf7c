// Pots, rake and the jackpot. Players come clockwise from the button's left.

import { least, most, partOf, total } from "./chips.js";

/** Main pot first, from what each player has `put` in. */
export function potsOf(players) {
  const live = players.filter((player) => !player.folded);
  const levels = [...new Set(live.map((player) => player.put))].sort((a, b) => Number(a - b));
  const upTo = (level) => total(players.map((player) => least(player.put, level)));
  const everything = most(...players.map((player) => player.put));
  return levels.map((level, index) => ({
    amount: upTo(index === levels.length - 1 ? everything : level) - upTo(levels[index - 1] ?? 0n),
    contenders: live.filter((player) => player.put >= level),
  }));
}

/** The facts that pay the pots. A player who has shown has a `value`. */
export function payPots(players, rules, sawFlop) {
  const rakeOn = (chips) => (sawFlop ? least(partOf(chips, rules.rake_bps), rules.rake_cap ?? chips) : 0n);
  let paid = 0n;
  return potsOf(players).map(({ amount, contenders }, pot) => {
    const rake = rakeOn(paid + amount) - rakeOn(paid);
    paid += amount;
    const best = Math.max(...contenders.map((player) => player.value));
    const winners = contenders.filter((player) => player.value === best);
    const [prize, ways] = [amount - rake, BigInt(winners.length)];
    const shares = winners.map(({ seat }, place) => ({ seat, amount: prize / ways + BigInt(place < prize % ways) }));
    return { kind: "pot", pot, amount, rake, shares };
  });
}

export function qualifies({ jackpot }, players, value) {
  return jackpot !== null && players.length >= jackpot.min_players && value >= jackpot.least_rank;
}

export function jackpotOf(players, rules, rake) {
  const terms = rules.jackpot;
  const drop = terms && players.length >= terms.min_players ? partOf(rake, terms.drop_bps) : 0n;
  const [best, second] = [...new Set(players.map((player) => player.value))].sort((a, b) => b - a);
  if (!drop || !second || !qualifies(rules, players, second)) return { drop, shares: [] };
  const group = ({ value }) => (value === best ? "winner_bps" : value === second ? "loser_bps" : "table_bps");
  const shares = players.map((player) => {
    const ways = players.filter((other) => group(other) === group(player)).length;
    return { seat: player.seat, bps: Math.floor(terms[group(player)] / ways) };
  });
  return { drop, shares: shares.filter((share) => share.bps).sort((a, b) => a.seat - b.seat) };
}
