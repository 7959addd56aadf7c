// The player's finished hands, from the room's own record, so they are the same on any device.

import { handPath } from "../fairness/receipts.js";
import { byId, el, redraw } from "../frame/dom.js";
import { tellRefusal } from "../frame/notices.js";
import { moment, say } from "../frame/page.js";
import { Pager } from "../frame/pager.js";
import { signed } from "../money/money.js";
import { card } from "../table/cards.js";
import { blinds, tableName } from "../table/terms.js";

const show = ({ hands }) => redraw(byId("history"), hands, () => (hands.length ? hands.map(line) : el("li.muted", say("no_hands"))));

new Pager(byId("pager"), "/api/hands", {}, show).load().catch(tellRefusal);

function line({ table_id, hand, config, time_ms, hole, board, net }) {
  return el(
    "li",
    el("div",
      el("a", { href: handPath(table_id, hand) }, el("bdi", tableName(table_id, config)), ` · ${say("hand", { number: hand })}`),
      el("p.muted.fine", `${moment(time_ms)} · ${blinds(config)}`)),
    el("div.dealt", el("span", hole.map(card)), el("span", board.map(card))),
    el(`b.number.${net > 0 ? "good" : "muted"}`, signed(net, config.currency)),
  );
}
