import { el } from "../frame/dom.js";
import { say } from "../frame/page.js";
import { now } from "../live/link.js";

const TICK_MS = 200;
const URGENT_S = 8;

export const secondsTo = (deadlineMs) => Math.ceil(Math.max(deadlineMs - now(), 0) / 1000);

/** As text, for as long as it is on the page. */
export function countdown(deadlineMs) {
  const element = el("span", { role: "timer" });
  const tick = () => {
    element.textContent = say("seconds", { count: secondsTo(deadlineMs) });
    setTimeout(() => element.isConnected && tick(), TICK_MS);
  };
  tick();
  return element;
}

/** Counts a turn down for as long as it is on the page. */
export function clock(turn) {
  const element = el("span.clock", { role: "timer" });
  const tick = () => {
    const leftMs = Math.max(turn.deadline_ms - now(), 0);
    element.textContent = secondsTo(turn.deadline_ms);
    element.style.setProperty("--left", Math.min(leftMs / turn.span_ms, 1));
    element.classList.toggle("urgent", leftMs < URGENT_S * 1000);
    setTimeout(() => element.isConnected && tick(), TICK_MS);
  };
  tick();
  return element;
}
