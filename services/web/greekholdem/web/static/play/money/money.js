// Amounts are whole minor units. The server says where the point goes: a browser's own habit
// leaves the fraction off some currencies, such as HUF, and so would be out a hundredfold.

import { language, page, say } from "../frame/page.js";

const formats = new Map();

function formatOf(currency) {
  if (!formats.has(currency)) {
    const known = Intl.supportedValuesOf("currency").includes(currency);
    const digits = /^[A-Z]{3}$/.test(currency) ? (page.decimals[currency] ?? 2) : 0;
    const format = new Intl.NumberFormat(language, {
      ...(known && { style: "currency", currency }),
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
    });
    formats.set(currency, { format, digits, known });
  }
  return formats.get(currency);
}

/** As exact decimal text, such as "12.50". */
export function toMajor(amount, currency) {
  const { digits } = formatOf(currency);
  const [, sign, figures] = /^(-?)(\d+)$/.exec(amount);
  const padded = figures.padStart(digits + 1, "0");
  return sign + (digits ? `${padded.slice(0, -digits)}.${padded.slice(-digits)}` : padded);
}

export const decimalsOf = (currency) => formatOf(currency).digits;

export const count = (number) => BigInt(number).toLocaleString(language);

/** For a sentence, in which a bare number might be taken for money. */
export const moneyOrChips = (amount, currency) => (currency ? money(amount, currency) : say("in_chips", { amount: count(amount) }));

/** A tournament's chips have no currency, and are a bare number. */
export function money(amount, currency) {
  if (!currency) return count(amount);
  const { format, known } = formatOf(currency);
  return format.format(toMajor(amount, currency)) + (known ? "" : ` ${currency}`);
}

export const signed = (amount, currency) => (amount > 0 ? "+" : "") + moneyOrChips(amount, currency);

export function percent(fraction, maximumFractionDigits = 0) {
  return fraction.toLocaleString(language, { style: "percent", maximumFractionDigits });
}
