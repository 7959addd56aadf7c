// Reads an amount as a person types it. Either a point or a comma may be the decimal mark, in
// either language, since a phone's keypad offers only one of them.

import { decimalsOf, money } from "./money.js";

const MAX_FIGURES = 16;

/** `readings` has each amount that it may mean, in minor units. Unless it is `certain`, ask which. */
export function readAmount(typed, currency) {
  const digits = decimalsOf(currency);
  const sign = currency && money(0, currency).replace(/[\d.,\s]/g, "");
  const text = [currency, sign].reduce(withoutUnit, typed.normalize("NFKC").toUpperCase().trim());
  const readings = [[".", ","], [",", "."]].map(([point, group]) => reading(text, point, group, digits));
  const doubtful = digits > 0 && /^[1-9]\d{0,2}[.,]\d{3}$/.test(text); // Thousands, or a figure too many?
  const found = [...new Set(readings)].filter((each) => each !== null && (digits || !/[.,]\d{3}$/.test(text) || each >= 1000));
  return { readings: found.sort((a, b) => a - b), certain: found.length === 1 && !doubtful };
}

/** Only at an end: in "12€50" the sign is a decimal mark, and dropping it would make 1250. */
function withoutUnit(text, unit) {
  const written = unit.toUpperCase();
  if (text.startsWith(written)) return text.slice(written.length).trim();
  return text.endsWith(written) ? text.slice(0, -written.length).trim() : text;
}

function reading(text, point, group, digits) {
  const parts = new RegExp(`^(\\d*|[1-9]\\d{0,2}(?:[${group} '’]\\d{3})+)(?:[${point}](\\d*))?$`).exec(text);
  if (!parts || !/\d/.test(text)) return null;
  const fraction = (parts[2] ?? "").replace(/0+$/, "");
  const figures = parts[1].replace(/\D/g, "") + fraction.padEnd(digits, "0");
  return fraction.length > digits || figures.length > MAX_FIGURES ? null : Number(figures);
}
