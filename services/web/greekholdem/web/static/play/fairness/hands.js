// The hands that this tab has seen, each with its verdict. The list survives a reload,
// and in a tournament it goes from table to table with the player.

import { el, redraw } from "../frame/dom.js";
import { actionButton, notify } from "../frame/notices.js";
import { HANDS_KEY, page, say } from "../frame/page.js";
import { signed } from "../money/money.js";
import { card } from "../table/cards.js";
import { fetchReceipt, handPath, judge, saveReceipt } from "./receipts.js";
import { Secrets } from "./secrets.js";
import { badge, explanation, verdictOf } from "./verdicts.js";

const MAX_HANDS = 30;

const receiptOf = ({ tableId, hand }) => fetchReceipt(hand, new Secrets(tableId, page.playerId));

export class Hands {
  element = el("ol");
  #key;
  #hands; // Newest first.

  /** `id` is a table's, or a tournament's. */
  constructor(id) {
    this.#key = HANDS_KEY + JSON.stringify([id, page.playerId]);
    this.#hands = JSON.parse(sessionStorage.getItem(this.#key)) ?? [];
    for (const seen of this.#hands) {
      seen.tableId ??= id;
      if (seen.verdict?.name === "checking") seen.verdict = null;
    }
  }

  /** From the table's present state. Hands may have ended while the page was away. */
  resume(table) {
    if (table.inPlay) this.#note(table);
    for (const seen of this.#hands) {
      seen.over = seen.tableId !== table.id || seen.hand < table.hand || !table.inPlay;
      if (seen.over && seen.hole.length && !seen.verdict) this.#check(seen);
    }
    this.#changed();
  }

  hear(table, kind, fact) {
    if (kind !== "hand_started" && kind !== "hand_ended") return;
    const seen = this.#note(table);
    if (kind === "hand_ended") {
      const nets = fact.results.map(({ seat, net }) => [seat, net]);
      const net = fact.results.find((result) => result.player_id === page.playerId)?.net;
      Object.assign(seen, { over: true, board: table.board, nets, net });
      if (net !== undefined) this.#check(seen);
    }
    this.#changed();
  }

  #note({ id, hand, hole, config }) {
    if (this.#hands[0]?.hand !== hand || this.#hands[0].tableId !== id) {
      this.#hands = [{ tableId: id, hand, hole, currency: config.currency }, ...this.#hands].slice(0, MAX_HANDS);
    }
    return this.#hands[0];
  }

  async #check(seen) {
    seen.verdict = { name: "checking" };
    this.#changed();
    seen.verdict = await verdictOf(async () => {
      const receipt = await receiptOf(seen);
      const verdict = await judge(receipt, seen);
      seen.net ??= receipt.nets.find(({ seat }) => seat === receipt.viewer?.seat)?.net.toString();
      return verdict;
    });
    if (seen.verdict.name === "rejected") {
      notify(`${say("hand", { number: seen.hand })}. ${explanation(seen.verdict)}`, { lasting: true });
    }
    this.#changed();
  }

  #changed() {
    sessionStorage.setItem(this.#key, JSON.stringify(this.#hands));
    const over = this.#hands.filter((seen) => seen.over);
    redraw(this.element, over, () => over.map((seen) => this.#row(seen)));
  }

  #row(seen) {
    const { hand, hole, net, verdict } = seen;
    const judged = verdict && !["checking", "unchecked"].includes(verdict.name);
    const tone = net > 0 ? "good" : "muted";
    return el(
      "li",
      el("div.row", el(page.playerId ? "a" : "b", page.playerId && { href: handPath(seen.tableId, hand), target: "_blank" }, say("hand", { number: hand })), el("span.own", hole.map(card)),
        net && el(`span.net.${tone}`, signed(net, seen.currency))),
      el("div.row", verdict && badge(verdict),
        judged && actionButton("small", "save_receipt", async () => saveReceipt(await receiptOf(seen))),
        !judged && verdict?.name !== "checking" && actionButton("small", "verify", () => this.#check(seen))),
      verdict?.message && el("p.fine", explanation(verdict)),
    );
  }
}
