const RANKS = "23456789TJQKA";
const SUITS = "cdhs";

export const rankOf = (card) => RANKS.indexOf(card[0]);
export const cardNumber = (card) => rankOf(card) * 4 + SUITS.indexOf(card[1]);
export const cardText = (number) => RANKS[number >> 2] + SUITS[number & 3];
