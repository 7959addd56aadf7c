// A move chosen ahead of the turn. The table keeps the choice secret, from its player too, so
// this page works out when it has lapsed, and withdraws one that it has lost track of.

import { el, redrawControls } from "../frame/dom.js";
import { tellRefusal } from "../frame/notices.js";
import { say } from "../frame/page.js";
import { money } from "../money/money.js";

const [CHECK_FOLD, CALL] = ["PRE_ACTION_CHECK_FOLD", "PRE_ACTION_CALL"];
const RAISES = ["MOVE_BET", "MOVE_RAISE"];

export class PreActions {
  #followed;
  #key;

  constructor(followed) {
    this.#followed = followed;
    this.#key = `greekholdem-pre-action:${followed.id}`;
  }

  get #chosen() {
    return sessionStorage.getItem(this.#key);
  }

  set #chosen(action) {
    if (action) sessionStorage.setItem(this.#key, action);
    else sessionStorage.removeItem(this.#key);
  }

  resume() {
    if (this.#chosen && this.#followed.seat) this.#followed.ask("pre_act").catch(tellRefusal);
    this.#chosen = null;
  }

  hear(kind, fact) {
    const acted = kind === "player_acted";
    const lapses = ["board_dealt", "hand_ended"].includes(kind) || (acted && fact.seat === this.#followed.seat?.seat);
    if (lapses || (acted && RAISES.includes(fact.move) && this.#chosen === CALL)) this.#chosen = null;
  }

  draw(element, switchedOn) {
    const { id, table, seat, turn, isLive } = this.#followed;
    const offered = switchedOn && isLive && table.turn && !turn && seat.stack > 0 && !seat.leaving;
    const highest = Math.max(table.board.length ? 0 : table.config.big_blind, ...[...table.seats.values()].map(({ bet }) => bet));
    const call = offered && Math.min(highest - seat.bet, seat.stack);
    redrawControls(element, offered && [id, call], () => offered && [
      this.#box(CHECK_FOLD, 0, say(call ? "MOVE_FOLD" : "check_or_fold")),
      this.#box(CALL, call, call ? `${say("MOVE_CALL")} ${money(call, table.config.currency)}` : say("MOVE_CHECK")),
    ]);
    this.#tick(element);
  }

  #tick(element) {
    for (const box of element.querySelectorAll("input")) box.checked = box.value === this.#chosen;
  }

  #box(action, call, text) {
    const onchange = ({ target }) => {
      const [before, wanted, element] = [this.#chosen, target.checked ? action : null, target.closest("div")];
      const seen_seq = this.#followed.table.seq;
      this.#chosen = wanted;
      this.#tick(element);
      this.#followed.ask("pre_act", wanted ? { action, call, seen_seq } : {}).catch((refusal) => {
        // The table keeps the earlier choice, which this page may by now have taken for lapsed.
        if (before) this.#followed.ask("pre_act").catch(tellRefusal);
        this.#chosen = null;
        this.#tick(element);
        tellRefusal(refusal);
      });
    };
    return el("label.tick", el("input", { type: "checkbox", value: action, onchange }), text);
  }
}
