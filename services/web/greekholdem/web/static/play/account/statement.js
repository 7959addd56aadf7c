// The player's balances, and every movement of their money.

import { el, redraw } from "../frame/dom.js";
import { get } from "../frame/lookups.js";
import { tellRefusal } from "../frame/notices.js";
import { moment, page, say } from "../frame/page.js";
import { Pager } from "../frame/pager.js";
import { row, sheet } from "../frame/sheet.js";
import { money, signed } from "../money/money.js";
import { availableText } from "../money/wallet.js";

const OTHER_SUMS = ["at_tables", "held", "owed", "incoming", "outgoing"];

export function showStatement(element, currencies) {
  element.replaceChildren(...(currencies.length ? currencies.map(inCurrency) : [el("p.muted", say("no_movements"))]));
}

function inCurrency(currency) {
  const [figures, lines, turning] = [el("dl.figures"), el("div.statement"), el("div.pager")];
  const show = ({ entries }) => redraw(lines, entries, () => statement(entries, currency));
  get("/api/balance", { currency }).then(({ balances }) => figures.append(...sums(balances[0])), tellRefusal);
  new Pager(turning, "/api/statement", { currency }, show).load().catch(tellRefusal);
  return el("div", figures, lines, turning);
}

function sums(balance) {
  const figure = (key, text) => el("div", el("dt", say(`balance_${key}`)), el("dd", text));
  const others = OTHER_SUMS.filter((key) => Number(balance[key]));
  return [figure("available", availableText(balance)), ...others.map((key) => figure(key, money(balance[key], balance.currency)))];
}

function statement(entries, currency) {
  if (!entries.length) return el("p.muted", say("no_movements"));
  const line = ({ time_ms, kind, amount, balance }) =>
    row(false, moment(time_ms), page.words[kind] ?? say("other_movement"), signed(amount, currency), money(balance, currency));
  return sheet(["time", "movement", "amount", "balance"], entries.map(line));
}
