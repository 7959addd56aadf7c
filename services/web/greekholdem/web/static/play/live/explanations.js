// Says what a table has done to the player without their asking.

import { refreshBar } from "../account/bar.js";
import { notify } from "../frame/notices.js";
import { isolated, page, say } from "../frame/page.js";
import { money } from "../money/money.js";
import { listen } from "./own-tables.js";

export function explainEvents() {
  listen({ heard, lost: (one, place) => tell(one, place === "waiting" ? "no_longer_waiting" : "no_longer_seated", { lasting: true }) });
}

function tell({ name, table }, key, { amount, ...manner }) {
  notify(say(key, { table: isolated(name), amount: amount && money(amount, table.config.currency) }), manner);
}

function heard(one, kind, fact) {
  const isOwn = fact.player_id ? fact.player_id === page.playerId : fact.seat && fact.seat === one.seat?.seat;
  if (isOwn) EXPLANATIONS[kind]?.(one, fact);
}

// No event says that a player is barred, since everyone would read it. So the page asks.
const EXPLANATIONS = {
  player_acted(one, { cause, move }) {
    if (cause === "CAUSE_TIMED_OUT") tell(one, move === "MOVE_FOLD" ? "timed_out_fold" : "timed_out_check", { lasting: true });
  },
  leave_requested: (one, { absent }) => (absent ? tell(one, "away_too_long", { lasting: true }) : refreshBar()),
  sitting_out_changed: (one) => one.table.config.tournament && refreshBar(),
  player_left: (one, { amount }) => Number(amount) && tell(one, "have_left", { amount, tone: "good" }),
  waiter_left(one, { lapsed }) {
    if (lapsed) return tell(one, "offer_lapsed", { lasting: true });
    tell(one, "no_longer_waiting", {});
    refreshBar();
  },
  chips_returned: (one, { amount }) => one.seat?.leaving || tell(one, "chips_returned", { amount }),
  buy_in_resolved: (one, { amount }) => !Number(amount) && one.seat?.top_up_to && tell(one, "top_up_refused", { lasting: true }),
  auto_top_up_changed: (one, { top_up_to }) => Number(top_up_to) || tell(one, "auto_top_up_is_off", {}),
};
