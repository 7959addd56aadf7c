import { el } from "./dom.js";
import { say } from "./page.js";

/** A table of figures. Its headings are words of the page. */
export function sheet(headings, rows) {
  return el("table.sheet", el("thead", el("tr", headings.map((key) => el("th", say(key))))), el("tbody", rows));
}

export const row = (marked, ...cells) => el(marked ? "tr.marked" : "tr", cells.map((cell) => el("td", cell)));
