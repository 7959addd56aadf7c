import { el } from "../frame/dom.js";
import { say } from "../frame/page.js";

const SUITS = { c: "♣", d: "♦", h: "♥", s: "♠" };
const AS_TEXT = "\uFE0E"; // Or phones draw a suit as an emoji.

export function card(text) {
  const [rank, suit] = [text[0].replace("T", "10"), text[1]];
  const ariaLabel = `${rank} ${say(`suit_${suit}`)}`;
  return el(`span.card.${suit}`, { role: "img", ariaLabel }, el("b", rank), el("i", SUITS[suit] + AS_TEXT));
}

export const faceDown = () => el("span.card.back", { role: "img", ariaLabel: say("face_down") });

/** The rule of the game, as a picture. */
export function twoPlusThree(hole, three) {
  const group = (kind, cards, caption) => el(`figure.${kind}`, el("div", cards.map(card)), el("figcaption", say(caption)));
  return el("div.five", group("two", hole, "both_hole_cards"), el("b", "+"), group("three", three, "three_from_the_board"));
}
