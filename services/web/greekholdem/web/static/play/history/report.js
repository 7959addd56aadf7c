// A player asks staff to look at a hand that they were dealt into.

import { showDialog } from "../frame/dialogs.js";
import { el } from "../frame/dom.js";
import { postUntilAnswered } from "../frame/lookups.js";
import { nameOf } from "../frame/names.js";
import { actionButton, notify } from "../frame/notices.js";
import { page, say } from "../frame/page.js";

export function reportButton({ record, viewer }) {
  // Made once, so that what was typed is still there after a refusal.
  const text = el("input", { required: true, pattern: ".*\\S.*", maxLength: 500, autocomplete: "off", autofocus: true });
  const others = record.seats.filter(({ seat }) => seat !== viewer.seat);
  const button = actionButton("small", "report_hand", async () => {
    const ticks = others.map(({ seat }) => el("input", { type: "checkbox", value: `${seat}` }));
    const players = others.map(({ player_id }, at) => el("label.tick", ticks[at], el("bdi", nameOf(player_id))));
    const content = [
      el("p.muted", say("report_explained")),
      el("label", say("report_text"), text),
      others.length > 1 && el("fieldset", el("legend.muted.fine", say("report_whom")), players),
    ];
    if (!(await showDialog(say("report_hand"), content, el("button.primary", { value: "send" }, say("send_report"))))) return;
    const seats = ticks.filter(({ checked }) => checked).map(({ value }) => value).join(" ");
    await postUntilAnswered("/api/report", { table_id: page.tableId, hand: page.hand, text: text.value, seats });
    button.hidden = true;
    notify(say("report_sent"), { tone: "good" });
  });
  return button;
}
