// The player picks a game and a buy-in, and the room picks the table.

import { showDialog } from "../frame/dialogs.js";
import { el } from "../frame/dom.js";
import { get, postUntilAnswered } from "../frame/lookups.js";
import { notify } from "../frame/notices.js";
import { say } from "../frame/page.js";
import { askAmount } from "../money/purchase.js";
import { Wallet } from "../money/wallet.js";
import { blinds, usualBuyIn } from "../table/terms.js";
import { goToTable } from "./guest.js";

export async function quickSeat() {
  const configs = await chooseGame();
  if (!configs) return;
  const [{ currency, structure, small_blind, big_blind }] = configs;
  const wallet = new Wallet(() => {});
  await wallet.refresh(currency);
  const least = Math.min(...configs.map(({ min_buy_in }) => min_buy_in));
  const most = Math.max(...configs.map(({ max_buy_in }) => max_buy_in));
  const range = { least, most, start: usualBuyIn(configs[0]), step: Number(big_blind), currency };
  const buy_in = await askAmount({ title: "quick_seat", verb: "buy_in_for", wallet, ...range }).finally(() => wallet.stop());
  if (!buy_in) return;
  goToTable((await postUntilAnswered("/api/quick-seat", { currency, structure, small_blind, buy_in })).table_id);
}

/** The configs of the tables that play it and have a free seat. */
async function chooseGame() {
  const { tables } = await get("/api/tables", { free: 1, order: "TABLE_ORDER_STAKES" });
  const open = tables.filter(({ status }) => status === "TABLE_STATUS_OPEN").map(({ config }) => config);
  const games = Map.groupBy(open, (config) => `${say(config.structure)} · ${blinds(config)}`);
  if (!games.size) return void notify(say("ERROR_REASON_NO_FITTING_TABLE"));
  const game = el("select", [...games.keys()].map((name) => el("option", { value: name }, name)));
  const onward = el("button.primary", { value: "onward" }, say("choose_buy_in"));
  return (await showDialog(say("quick_seat"), el("label", say("game"), game), onward)) ? games.get(game.value) : null;
}
