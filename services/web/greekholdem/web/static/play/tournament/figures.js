// A row of a tournament's figures, with its level clock.

import { el, redraw } from "../frame/dom.js";
import { say } from "../frame/page.js";
import { count, money } from "../money/money.js";
import { isRunning, levelBlinds } from "./wording.js";

const TICK_MS = 250;

/** Each figure is [label, value]. A value is a text, or a clock as `levelFigures` gives it. */
export function drawFigures(list, figures) {
  redraw(list, figures.length, () => figures.map(() => el("div")));
  figures.forEach(([label, value], at) =>
    redraw(list.children[at], [label, value], () => [el("dt", label), el("dd", value.clock ? countdown(value) : value)]),
  );
}

export function levelFigures(tournament) {
  if (!isRunning(tournament)) return [];
  const { clock, next_blinds } = tournament.progress;
  const ante = Number(next_blinds.ante) ? ` · ${say("ante", { amount: count(next_blinds.ante) })}` : "";
  return [
    [clock.on_break ? say("break") : say("level_number", { number: clock.level }), { clock, skewMs: tournament.skewMs }],
    [say("next_blinds"), levelBlinds(next_blinds) + ante],
  ];
}

export function fieldFigure({ progress, entry }) {
  const among = (part, whole) => say("part_of", { part: count(part), whole: count(whole) });
  if (entry?.rank) return [say("your_rank"), among(entry.rank, progress.remaining)];
  if (isRunning({ progress })) return [say("players_left"), among(progress.remaining, progress.entries)];
  return [say("entries"), count(progress.entries)];
}

export const poolFigure = ({ config, progress }) => [say("prize_pool"), money(progress.prize_pool, config.currency)];

function countdown({ clock, skewMs }) {
  const element = el("span", { role: "timer" });
  const tick = () => {
    const goneMs = clock.running ? Math.max(Date.now() + skewMs - clock.at_ms, 0) : 0;
    const seconds = Math.ceil(Math.max(clock.left_ms - goneMs, 0) / 1000);
    element.textContent = `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}`;
    setTimeout(() => element.isConnected && tick(), TICK_MS);
  };
  tick();
  return element;
}
