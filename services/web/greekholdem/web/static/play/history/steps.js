// A receipt's facts as the table's own events, so that the felt can draw any moment of the hand.

import { nameOf } from "../frame/names.js";
import { isolated, say } from "../frame/page.js";
import { Table } from "../live/state.js";
import { moneyOrChips } from "../money/money.js";
import { bestHand } from "../table/best-hand.js";

const faces = (cards) => cards.map((text) => ({ text }));
const moveOf = ({ move }) => `MOVE_${move.toUpperCase()}`;

const EVENTS = {
  ante: (fact) => ({ ante_posted: fact }),
  blind: (fact) => ({ blind_posted: fact }),
  post: (fact) => ({ blind_posted: fact }),
  action: (fact) => ({ player_acted: { ...fact, move: moveOf(fact) } }),
  returned: (fact) => ({ bet_returned: { ...fact, amount: Number(fact.amount) } }),
  board: ({ cards }) => ({ board_dealt: { cards: faces(cards) } }),
  shown: ({ seat, cards }) => ({ cards_shown: { seat, cards: faces(cards) } }),
  mucked: () => ({}),
  pot: (fact) => ({ pot_awarded: fact }),
};

/** Step 0 is the deal, then each fact is a step, and the last is the result. */
export const lastStep = ({ record }) => record.facts.length + 1;

export function tableAt(receipt, step) {
  const { record: { table_id, hand, button, seats, facts, currency = "" }, viewer } = receipt;
  const config = { currency, seats: Math.max(...seats.map(({ seat }) => seat)) };
  const table = new Table({ table_id, config, seats, waiting_list: [], board: [], hand: 0, pot: 0 }, []);
  const events = [{ hand_started: { hand, button, seats } }, ...facts.map((fact) => EVENTS[fact.kind](fact)), { hand_ended: resultOf(receipt) }];
  const hole_cards = viewer ? [{ hand, cards: faces(viewer.cards.map(({ card }) => card)) }] : [];
  table.apply({ events: events.slice(0, step + 1), hole_cards });
  return table;
}

function resultOf({ record: { seats, facts, voided }, nets }) {
  const board = facts.flatMap((fact) => (fact.kind === "board" ? fact.cards : []));
  const results = seats.map(({ seat, player_id, stack }) => {
    const hole = facts.find((fact) => fact.kind === "shown" && fact.seat === seat)?.cards ?? [];
    const best = bestHand(hole, board);
    const net = nets.find((each) => each.seat === seat)?.net ?? 0n;
    return { seat, player_id, stack: stack + net, category: best?.category, best_five: best ? [...hole, ...best.three] : [] };
  });
  return { voided, results };
}

/** Each step as {text, cards}. */
export function tellSteps({ record: { seats, facts, currency, voided } }) {
  const name = (number) => isolated(nameOf(seats.find(({ seat }) => seat === number).player_id));
  const sum = (amount) => moneyOrChips(amount, currency);
  const tell = (fact) => {
    if (fact.kind === "board") return say("step_board");
    if (fact.kind !== "pot") return say(`step_${fact.move ?? fact.kind}`, { name: name(fact.seat), amount: sum((fact.move === "raise" ? fact.total : fact.amount) ?? 0) });
    const shares = fact.shares.map(({ seat, amount }) => say("wins", { name: name(seat), amount: sum(amount) }));
    return [fact.pot && say("side_pot"), ...shares, fact.rake && say("rake", { amount: sum(fact.rake) })].filter(Boolean).join(" · ");
  };
  return [{ text: say("step_deal") }, ...facts.map((fact) => ({ text: tell(fact), cards: fact.cards })), { text: say(voided ? "voided" : "step_end") }];
}
