// The rules' pictures, and the rake that the open tables take.

import { byId, el } from "../frame/dom.js";
import { get } from "../frame/lookups.js";
import { tellRefusal } from "../frame/notices.js";
import { page, say } from "../frame/page.js";
import { row, sheet } from "../frame/sheet.js";
import { money } from "../money/money.js";
import { bestHand } from "../table/best-hand.js";
import { card, twoPlusThree } from "../table/cards.js";
import { blinds, rake } from "../table/terms.js";

for (const example of document.querySelectorAll("[data-hole]")) {
  const [hole, board] = [example.dataset.hole.split(" "), example.dataset.board.split(" ")];
  const { category, three } = bestHand(hole, board);
  const onBoard = board.map((text) => el(three.includes(text) ? "span.three" : "span.unused", card(text)));
  example.prepend(el("h3", say(category)), el("p.muted.fine", say("the_board")), el("div.five.whole-board", onBoard), twoPlusThree(hole, three));
}

if (page.mayWatch) get("/api/tables", { order: "TABLE_ORDER_STAKES" }).then(showRakes, tellRefusal);

function showRakes({ tables }) {
  const lines = new Map(tables.map(({ config }) => [blinds(config), rakeWithCaps(config)]).map((cells) => [`${cells}`, cells]));
  if (lines.size) byId("rakes").append(sheet(["blinds", "rake_heading"], [...lines.values()].map((cells) => row(false, ...cells))));
}

function rakeWithCaps(config) {
  if (!config.rake_bps) return say("no_rake");
  const caps = config.rake_caps.map(({ max_players, cap }) => say("rake_cap_for", { players: max_players, amount: money(cap, config.currency) }));
  return [rake(config), ...caps].join(" · ");
}
