// How a tournament, its levels and the viewer's entry are put into words, on every page.

import { el } from "../frame/dom.js";
import { language, say } from "../frame/page.js";
import { count, money } from "../money/money.js";

export const tournamentName = ({ tournament_id, config }) => config.name || `${say("tournament")} ${tournament_id.slice(-6)}`;

export const priceOf = ({ buy_in, fee }) => Number(buy_in) + Number(fee);

export function buyIn(config) {
  if (!priceOf(config)) return say("free");
  return [config.buy_in, ...(Number(config.fee) ? [config.fee] : [])].map((part) => money(part, config.currency)).join(" + ");
}

export const levelBlinds = ({ small_blind }) => `${count(small_blind)} / ${count(2 * small_blind)}`;

export function duration(ms) {
  const [amount, unit] = ms % 60_000 ? [ms / 1000, "second"] : [ms / 60_000, "minute"];
  return amount.toLocaleString(language, { style: "unit", unit });
}

/** In the viewer's own time zone, which it names. */
export function start({ config, progress }) {
  const ms = Number(progress.started_at_ms) || Number(config.starts_at_ms);
  const form = { day: "numeric", month: "short", hour: "numeric", minute: "2-digit", timeZoneName: "short" };
  return ms ? new Date(ms).toLocaleString(language, form) : say("when_full");
}

export const isRunning = ({ progress }) => progress.status === "TOURNAMENT_STATUS_RUNNING";

export function stageBadge(tournament) {
  const { status, paused, clock, registration_open, ended_at_ms, hand_for_hand } = tournament.progress;
  const badge = (tone, key) => el(`span.badge.${tone}`, say(key));
  if (Number(ended_at_ms) || status === "TOURNAMENT_STATUS_CANCELLING") return badge("muted", status);
  if (paused) return badge("warn", "paused");
  if (!isRunning(tournament)) return badge("good", status);
  if (registration_open) return badge("good", "late_registration");
  return badge("warn", clock?.on_break ? "on_break" : hand_for_hand ? "hand_for_hand" : status);
}

export function mayReEnter({ config, progress, entry }) {
  return progress.registration_open && entry?.status === "ENTRY_STATUS_OUT" && entry.re_entries < config.re_entries;
}

/** A headline and what follows it, or nothing if there is nothing to tell. */
export function entryLines(tournament) {
  const { config, progress, entry } = tournament;
  const cash = (amount) => ({ amount: money(amount, config.currency) });
  const lines = {
    ENTRY_STATUS_REGISTERED: () => [say("you_are_registered"), say("taken_to_table")],
    ENTRY_STATUS_PLAYING: () => [say("you_are_playing")],
    ENTRY_STATUS_OUT: () => [say("you_are_out"), say(mayReEnter(tournament) ? "may_re_enter" : "place_to_come")],
    ENTRY_STATUS_PLACED: () => [
      say("you_finished", { place: count(entry.place), entries: count(progress.entries) }),
      Number(entry.prize) ? say("your_prize", cash(entry.prize)) : say("no_prize"),
    ],
    ENTRY_STATUS_REFUNDED: () => [say("not_registered"), priceOf(config) && say("refunded", cash(priceOf(config)))],
  };
  const cancelled = progress.cancel_reason && say("cancelled_because", { reason: progress.cancel_reason });
  return [...(lines[entry?.status]?.() ?? []), cancelled].filter(Boolean);
}

export const paragraphs = (lines) => lines.map((line, at) => el("p", at ? line : el("strong", line)));
