// Buying chips. The table says what it will sell, for only it knows what a player must bring back.

import { signInPath } from "../account/session.js";
import { el } from "../frame/dom.js";
import { get } from "../frame/lookups.js";
import { notify } from "../frame/notices.js";
import { moment, page, say } from "../frame/page.js";
import { playAsGuest } from "../lobby/guest.js";
import { money } from "../money/money.js";
import { askAmount } from "../money/purchase.js";
import { usualBuyIn } from "./terms.js";

async function rangeAt({ id, table }, wallet) {
  const [range] = await Promise.all([get("/api/buy-in-range", { table_id: id }), wallet.refresh(table.config.currency)]);
  return Object.fromEntries(Object.entries(range).map(([name, figure]) => [name, Number(figure)]));
}

const termsOf = ({ currency, big_blind }) => ({ currency, step: Number(big_blind) });

export async function takeSeat(followed, wallet, seat = 0) {
  if (!page.playerId) return page.local ? playAsGuest(followed.id, seat) : location.assign(signInPath());
  const { config } = followed.table;
  const sum = (amount) => money(amount, config.currency);
  const { min, max, left_with, left_with_until_ms } = await rangeAt(followed, wallet);
  const posts = el("input", { type: "checkbox" });
  const extras = [
    left_with > config.min_buy_in && el("p", say("must_bring_back", { amount: sum(left_with), time: moment(left_with_until_ms) })),
    config.allow_posting && el("label.tick", posts, say("post_to_play", { amount: sum(config.big_blind) })),
  ];
  const asked = { title: "take_a_seat", verb: "buy_in_for", least: min, most: max, start: usualBuyIn(config), wallet, extras };
  const amount = await askAmount({ ...asked, ...termsOf(config) });
  if (amount) await sit(followed, seat, amount, posts.checked);
}

export async function sit(followed, seat, buy_in, post_blind = false) {
  const { currency } = followed.table.config;
  await followed.ask("sit", { seat, buy_in, currency, post_blind, commitment: await followed.cut.newCommitment() });
}

/** A live player's bets count as theirs, as they do at the table. */
const heldBy = ({ seat, isLive }) => (seat ? seat.stack + seat.pending_chips + (isLive ? seat.put : 0) : 0);

/** Less than a big blind is not worth offering. */
export function mayAddChips(followed) {
  const { config } = followed.table;
  return config.max_buy_in - heldBy(followed) >= config.big_blind;
}

export async function addChips(followed, wallet) {
  const { config } = followed.table;
  const { max } = await rangeAt(followed, wallet);
  if (max < 1) return notify(say("stack_is_full"));
  const held = config.max_buy_in - max;
  const least = Math.min(held <= config.ante ? config.min_buy_in : config.big_blind, max);
  const extras = [followed.seat?.dealt_in && followed.table.inPlay && el("p", say("added_after_hand"))];
  const asked = { title: "add_chips", verb: "add_amount", least, most: max, start: usualBuyIn(config) - held, wallet, extras };
  const amount = await askAmount({ ...asked, ...termsOf(config) });
  if (amount) await followed.ask("top_up", { amount, currency: config.currency });
}

export async function topUpAutomatically(followed, wallet) {
  const { config } = followed.table;
  const range = { least: Number(config.min_buy_in), most: Number(config.max_buy_in), start: usualBuyIn(config) };
  const extras = [el("p", say("auto_top_up_explained"))];
  const verb = (to) => {
    const [amount, now] = [to === null ? "…" : money(to, config.currency), followed.isLive ? 0 : to - heldBy(followed)];
    return now > 0 ? say("add_and_keep_stack_at", { amount, now: money(now, config.currency) }) : say("keep_stack_at", { amount });
  };
  const top_up_to = await askAmount({ title: "auto_top_up", verb, wallet, held: heldBy(followed), extras, ...range, ...termsOf(config) });
  if (top_up_to) await followed.ask("set_auto_top_up", { top_up_to });
}
