// The list of tables. The room filters and sorts it, so a search reaches past the first page.
// While the player may be about to pick a row, figures change in place and no row moves.

import { byId, el, redraw } from "../frame/dom.js";
import { get } from "../frame/lookups.js";
import { tellRefusal } from "../frame/notices.js";
import { say } from "../frame/page.js";
import { money } from "../money/money.js";
import { blinds, tableName } from "../table/terms.js";
import { tablePath } from "./guest.js";

const TYPING_MS = 250;
const AFTER_TOUCH_MS = 5000;

export class TableList {
  #rows = new Map();
  #stakes = new Map(); // All that have been seen, so that a filter does not take away its own choices.
  #order = {};
  #asked = 0;
  #drawnFor = null;
  #touchedMs = -Infinity;
  #typing;

  constructor(element, filters) {
    Object.assign(this, { element, filters });
    filters.onsubmit = (event) => event.preventDefault();
    filters.oninput = () => {
      clearTimeout(this.#typing);
      this.#typing = setTimeout(() => this.refresh(), TYPING_MS);
    };
    for (const button of element.tHead.querySelectorAll("button")) button.onclick = () => this.#sortBy(button);
    addEventListener("touchstart", () => (this.#touchedMs = performance.now()), { passive: true });
  }

  get isWhole() {
    return !Object.values(this.#filter).some(Boolean);
  }

  async refresh() {
    const [asked, query] = [++this.#asked, { ...this.#filter, ...this.#order }];
    const answer = await get("/api/tables", query).catch(tellRefusal);
    if (!answer || asked !== this.#asked) return null;
    this.#learnStakes(answer.tables);
    this.#draw(answer, JSON.stringify(query));
    return answer.tables;
  }

  get #filter() {
    const { stakes, name, ...rest } = Object.fromEntries(new FormData(this.filters));
    const [currency, small_blind = ""] = stakes.split(" ");
    return { ...rest, name: name.trim(), currency, small_blind };
  }

  get #isInUse() {
    const [body] = this.element.tBodies;
    const pointedAt = matchMedia("(hover: hover)").matches && body.matches(":hover");
    return pointedAt || body.matches(":focus-within") || performance.now() - this.#touchedMs < AFTER_TOUCH_MS;
  }

  #sortBy(button) {
    const descending = button.parentElement.ariaSort === "ascending";
    for (const heading of this.element.tHead.rows[0].cells) heading.ariaSort = null;
    button.parentElement.ariaSort = descending ? "descending" : "ascending";
    this.#order = { order: button.value, descending: descending ? "1" : "" };
    this.refresh();
  }

  #learnStakes(tables) {
    const known = this.#stakes.size;
    for (const { config } of tables) this.#stakes.set(`${config.currency} ${config.small_blind}`, config);
    if (this.#stakes.size === known) return;
    const { stakes } = this.filters.elements;
    const chosen = stakes.value;
    const sorted = [...this.#stakes].sort(([, a], [, b]) => a.currency.localeCompare(b.currency) || a.small_blind - b.small_blind);
    stakes.replaceChildren(stakes.options[0], ...sorted.map(([value, config]) => el("option", { value }, blinds(config))));
    stakes.value = chosen;
  }

  #draw({ tables, next_page_token }, query) {
    const listed = new Map(tables.map((summary) => [summary.table_id, summary]));
    const [body] = this.element.tBodies;
    if (query !== this.#drawnFor || !this.#isInUse || !this.#rows.size) {
      this.#rows = new Map([...listed.keys()].map((id) => [id, this.#rows.get(id) ?? el("tr")]));
      redraw(body, [...listed.keys()], () => [...this.#rows.values()]);
    }
    this.#drawnFor = query;
    for (const [id, row] of this.#rows) {
      row.classList.toggle("gone", !listed.has(id));
      if (listed.has(id)) drawRow(row, listed.get(id));
    }
    this.element.hidden = !this.#rows.size;
    const note = !this.#rows.size ? (this.isWhole ? "no_tables" : "no_fitting_tables") : next_page_token && "more_tables";
    byId("lobby-note").textContent = note && say(note);
  }
}

/** Cell by cell, so that the link keeps its focus. */
function drawRow(row, { table_id, config, players, waiting, average_pot, hands_per_hour }) {
  const figures = [
    blinds(config),
    `${players} / ${config.seats}${waiting ? ` +${waiting}` : ""}`,
    Number(average_pot) ? money(average_pot, config.currency) : "–",
    `${hands_per_hour || "–"}`,
  ];
  if (!row.cells.length) row.append(el("td"), el("td"), ...figures.map(() => el("td.number")));
  const [name, ...cells] = row.cells;
  redraw(name, config.name, () => el("a", { href: tablePath(table_id) }, el("bdi", tableName(table_id, config))));
  [say(config.structure), ...figures].forEach((text, at) => redraw(cells[at], text, () => text));
}
