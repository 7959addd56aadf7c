// A table's name and terms, in words.

import { say } from "../frame/page.js";
import { money, moneyOrChips, percent } from "../money/money.js";

const USUAL_BUY_IN_BIG_BLINDS = 100;

export const tableName = (id, config) =>
  config.name || (config.tournament ? say("tournament") : `${say(config.private ? "private_table" : "table")} ${id.slice(-6)}`);

export function blinds({ small_blind, big_blind, currency }) {
  return `${money(small_blind, currency)} / ${moneyOrChips(big_blind, currency)}`;
}

export function rake({ rake_bps, rake_cap, currency }) {
  const rate = percent(rake_bps / 10_000, 2);
  return rake_cap ? say("rake_cap", { rate, amount: money(rake_cap, currency) }) : rate;
}

export function usualBuyIn({ big_blind, min_buy_in, max_buy_in }) {
  return Math.min(Math.max(USUAL_BUY_IN_BIG_BLINDS * big_blind, min_buy_in), max_buy_in);
}
