import { rankOf } from "./cards.js";

const ACE = 12;
const FIVE = 3;
// By the sizes of the groups of equal rank. Straights and flushes are 5, 6 and 9; a royal flush is 10.
const CATEGORIES = { 11111: 1, 2111: 2, 221: 3, 311: 4, 32: 7, 41: 8 };

function valueOfFive(cards) {
  const all = cards.map(rankOf);
  const size = (rank) => all.filter((each) => each === rank).length;
  let ranks = [...new Set(all)].sort((a, b) => size(b) - size(a) || b - a);
  let category = CATEGORIES[ranks.map(size).join("")];
  const flush = cards.every((card) => card[1] === cards[0][1]);
  const wheel = ranks[0] === ACE && ranks[1] === FIVE;
  if (ranks.length === 5 && (wheel || ranks[0] - ranks[4] === 4)) {
    ranks = [wheel ? FIVE : ranks[0]];
    category = !flush ? 5 : ranks[0] === ACE ? 10 : 9;
  } else if (flush) {
    category = 6;
  }
  return ranks.reduce((value, rank, place) => value + (rank << (16 - 4 * place)), category << 20);
}

/** The best hand made of both hole cards and exactly three of the board. A higher value wins. */
export function bestOf(hole, board) {
  const threes = board.flatMap((first, at) =>
    board.slice(at + 1).flatMap((second, next, rest) => rest.slice(next + 1).map((third) => [first, second, third])),
  );
  const hands = threes.map((three) => ({ three, value: valueOfFive([...hole, ...three]) }));
  return hands.reduce((best, hand) => (hand.value > best.value ? hand : best), { three: [], value: 0 });
}

export const valueOfHand = (hole, board) => bestOf(hole, board).value;
