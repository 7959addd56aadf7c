// Tells a player who may not play why, until when, and where to get help.

import { byId, el, redraw } from "../frame/dom.js";
import { get } from "../frame/lookups.js";
import { moment, page, say } from "../frame/page.js";

const NO_END = "9223372036854775807";

let asked = 0;

addEventListener("refusal", ({ detail }) => detail === "PLAYER_BARRED" && refreshBar());

export async function refreshBar() {
  const question = ++asked;
  const answer = await get("/api/protection").catch(() => null);
  if (answer && question === asked) drawBar(answer.protection);
  return answer?.protection;
}

function drawBar({ barred, excluded_until_ms, time_out_until_ms, suspended, frozen }) {
  const until = (key, ms) => barred && ms > Date.now() && say(key, { time: moment(ms) });
  const reasons = [
    excluded_until_ms === NO_END ? say("excluded_for_good") : until("excluded_until", excluded_until_ms),
    until("time_out_until", time_out_until_ms),
    suspended && say("suspended"),
    frozen && say("frozen"),
  ].filter(Boolean);
  const lines = barred ? [...reasons, say("barred_explained")] : reasons;
  const help = el("a", { href: page.helpUrl, rel: "noreferrer" }, say("get_help"));
  redraw(byId("bar"), lines, () => lines.length && el("p.notice.warn", lines.join(" "), barred && " ", barred && help));
}
