// One finished hand, step by step. It is drawn from the hand's receipt, which is checked first.

import { fetchReceipt, judge, saveReceipt } from "../fairness/receipts.js";
import { Secrets } from "../fairness/secrets.js";
import { badge, explanation, verdictOf } from "../fairness/verdicts.js";
import { byId, el, redraw } from "../frame/dom.js";
import { learnNames } from "../frame/names.js";
import { Refusal, actionButton, notify } from "../frame/notices.js";
import { page } from "../frame/page.js";
import { card } from "../table/cards.js";
import { drawFelt } from "../table/felt.js";
import { reportButton } from "./report.js";
import { lastStep, tableAt, tellSteps } from "./steps.js";

const ARROWS = { ArrowLeft: -1, ArrowRight: 1 };

let receipt;
let step = 0;

const verdict = await verdictOf(async () => {
  receipt = await fetchReceipt(page.hand, new Secrets(page.tableId, page.playerId)).catch((error) => {
    if (error instanceof Refusal) notify(error.message, { lasting: true });
    throw error;
  });
  return judge(receipt, { tableId: page.tableId, hand: page.hand, hole: [] });
});
byId("verdict").append(el("p", badge(verdict)), el("p.fine", explanation(verdict)));
if (receipt) byId("verdict").append(actionButton("small", "download_receipt", () => saveReceipt(receipt)));
if (receipt?.viewer) byId("verdict").append(" ", reportButton(receipt));
if (receipt && verdict.name !== "rejected") begin();

function begin() {
  byId("replay").hidden = byId("steps").parentElement.hidden = false;
  const goals = { first: () => 0, back: () => step - 1, forward: () => step + 1, last: () => lastStep(receipt) };
  for (const [name, goal] of Object.entries(goals)) byId(`step-${name}`).onclick = () => goTo(goal());
  addEventListener("keydown", ({ key, altKey }) => ARROWS[key] && !altKey && goTo(step + ARROWS[key]));
  learnNames(receipt.record.seats.map(({ player_id }) => player_id), () => goTo(step));
  goTo(0);
}

function goTo(wanted) {
  step = Math.min(Math.max(wanted, 0), lastStep(receipt));
  const steps = tellSteps(receipt);
  const told = ({ text, cards = [] }) => [text, el("span.dealt", cards.map(card))];
  drawFelt(byId("felt"), tableAt(receipt, step));
  redraw(byId("step"), steps[step], () => told(steps[step]));
  redraw(byId("steps"), steps, () => steps.map((each, at) => el("li", el("button", { onclick: () => goTo(at) }, told(each)))));
  [...byId("steps").children].forEach((line, at) => (line.ariaCurrent = at === step ? "step" : null));
}
