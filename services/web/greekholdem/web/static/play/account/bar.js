// Tells a player who may not play why, until when, and where to get help.

import { byId, el, redraw } from "../frame/dom.js";
import { get } from "../frame/lookups.js";
import { moment, page, say } from "../frame/page.js";

const NO_END = "9223372036854775807";
const LOOK_AGAIN_MS = 30_000; // Nothing tells the page that a bar has ended.

let asked = 0;
let known = {};
let timer;

// The window gets a "bar" event when either may have changed.
export const isBarred = () => Boolean(known.barred);
export const mayBuy = () => !known.barred && !known.frozen;

addEventListener("refusal", ({ detail }) => detail === "PLAYER_BARRED" && refreshBar());

export async function refreshBar() {
  const question = ++asked;
  const protection = (await get("/api/protection").catch(() => null))?.protection;
  if (question !== asked) return protection;
  if (protection) {
    known = protection;
    drawBar(protection);
    dispatchEvent(new Event("bar"));
  }
  clearTimeout(timer);
  if (!mayBuy()) timer = setTimeout(refreshBar, LOOK_AGAIN_MS);
  return protection;
}

export const revealBar = () => byId("bar").scrollIntoView({ block: "center" });

function drawBar({ barred, excluded_until_ms, time_out_until_ms, suspended, frozen }) {
  const until = (key, ms) => barred && ms > Date.now() && say(key, { time: moment(ms) });
  const reasons = [
    excluded_until_ms === NO_END ? say("excluded_for_good") : until("excluded_until", excluded_until_ms),
    until("time_out_until", time_out_until_ms),
    suspended && say("suspended"),
    frozen && say("frozen"),
  ].filter(Boolean);
  const lines = barred ? [...reasons, say("barred_explained"), say("barred_in_tournaments")] : reasons;
  const help = el("a", { href: page.helpUrl, rel: "noreferrer" }, say("get_help"));
  redraw(byId("bar"), lines, () => lines.length && el("p.notice.warn", lines.join(" "), barred && " ", barred && help));
}
