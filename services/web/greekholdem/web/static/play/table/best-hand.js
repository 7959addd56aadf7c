import { bestOf } from "../../verify/ranking.js";

const CATEGORIES = [
  "HIGH_CARD", "PAIR", "TWO_PAIR", "THREE_OF_A_KIND", "STRAIGHT",
  "FLUSH", "FULL_HOUSE", "FOUR_OF_A_KIND", "STRAIGHT_FLUSH", "ROYAL_FLUSH",
];

/** From the flop on: the hand's category, and the three board cards that make it. */
export function bestHand(hole, board) {
  if (hole.length < 2 || board.length < 3) return null;
  const { value, three } = bestOf(hole, board);
  return { category: `CATEGORY_${CATEGORIES[(value >> 20) - 1]}`, three };
}
