// Limits, reality checks, a time-out and self-exclusion.

import { warn } from "../frame/dialogs.js";
import { byId, el, redraw } from "../frame/dom.js";
import { post } from "../frame/lookups.js";
import { actionButton, notify, unavailable, whileResting } from "../frame/notices.js";
import { moment, say, span } from "../frame/page.js";
import { amountPicker } from "../money/amount.js";
import { money } from "../money/money.js";
import { refreshBar, revealBar } from "./bar.js";

const MS = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };
const CHECKS = [[15, "minute"], [30, "minute"], [60, "minute"], [120, "minute"]];
const TIME_OUTS = [[1, "hour"], [24, "hour"], [7, "day"], [30, "day"], [42, "day"]];
const EXCLUSIONS = [[6, "month", 184], [1, "year", 366], [5, "year", 1827]]; // In days, never short of the name.
const MAX_LIMIT = 10 ** 15;

const option = (value, text) => el("option", { value }, text);
const lasting = ([amount, unit, days]) => option(days ? days * MS.day : amount * MS[unit], span(amount, unit));

export async function showProtection(currencies) {
  offerLimits(byId("limit"), currencies);
  offer(byId("checks"), [option(0, say("no_checks")), ...CHECKS.map(lasting)], ({ value }) => change("reality-check", { interval_ms: value }));
  offer(byId("time-out"), TIME_OUTS.map(lasting), takeTimeOut);
  offer(byId("exclusion"), [...EXCLUSIONS.map(lasting), option("", say("for_good"))], exclude);
  await refresh();
  byId("protection").disabled = false;
}

function onSubmit(form, work) {
  form.onsubmit = (event) => {
    event.preventDefault();
    whileResting(form.querySelector("button:not([type])"), work);
  };
}

function offer(form, options, work) {
  form.elements.period.append(...options);
  onSubmit(form, () => work(form.elements.period.selectedOptions[0]));
}

async function change(path, fields) {
  await post(`/api/protection/${path}`, { request_id: crypto.randomUUID(), ...fields });
  await refresh();
  notify(say("saved"), { tone: "good" });
}

async function refresh() {
  const protection = await refreshBar();
  if (!protection) return notify(unavailable().message);
  const { limits, reality_check_ms } = protection;
  redraw(byId("limits"), limits, () => (limits.length ? limits.map(limitLine) : el("li.muted", say("no_limits"))));
  const checks = byId("checks").elements.period;
  if (![...checks.options].some(({ value }) => value === reality_check_ms)) checks.append(option(reality_check_ms, span(reality_check_ms / MS.minute, "minute")));
  checks.value = reality_check_ms;
}

function limitLine({ kind, period, currency, amount, used, changes_at_ms, next_amount }) {
  const [sum, time] = [(minor) => money(minor, currency), moment(changes_at_ms)];
  const ends = Number(changes_at_ms) && next_amount === undefined;
  const coming = ends ? say("limit_ends", { time }) : Number(changes_at_ms) && say("limit_rises", { time, amount: sum(next_amount) });
  return el(
    "li",
    el("p", el("b", `${say(kind)}, ${say(period)}: ${sum(amount)}. `), say("limit_used", { amount: sum(used) }), coming && ` ${coming}`),
    !ends && actionButton("small", "remove_limit", () => change("limit", { kind, period, currency, remove: 1 })),
  );
}

function offerLimits(form, currencies) {
  const { kind, period, currency } = form.elements;
  const button = form.querySelector("button");
  let picker;
  form.hidden = !currencies.length;
  if (form.hidden) return;
  currency.append(...currencies.map((code) => option(code, code)));
  currency.onchange = () => {
    const changed = (amount) => {
      button.disabled = amount === null;
      button.textContent = amount === null ? say("set_limit") : say("set_limit_of", { amount: money(amount, currency.value) });
    };
    picker = amountPicker({ least: 0, most: MAX_LIMIT, currency: currency.value, changed, slides: false });
    byId("limit-amount").replaceChildren(picker.element);
  };
  currency.onchange();
  onSubmit(form, () => change("limit", { kind: kind.value, period: period.value, currency: currency.value, amount: picker.value() }));
}

async function takeTimeOut({ value, text }) {
  if (await confirmBar("time_out", say("cannot_play_for", { time: text }))) await startBar("time-out", { duration_ms: value });
}

async function exclude({ value, text }) {
  const effect = value ? say("cannot_play_for", { time: text }) : say("cannot_play_again");
  if (await confirmBar("exclusion", effect)) await startBar("exclusion", value ? { duration_ms: value } : { permanent: true });
}

const confirmBar = (kind, effect) => warn(say(kind), [effect, say("cannot_be_undone"), say("barred_in_tournaments")], `start_${kind}`);

async function startBar(path, fields) {
  await change(path, fields);
  revealBar();
}
