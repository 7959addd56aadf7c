import { el, redraw } from "./dom.js";
import { get } from "./lookups.js";
import { actionButton } from "./notices.js";

/** Turns the pages of a list. `show(answer)` draws one. */
export class Pager {
  #tokens = [""]; // Of each page up to this one.

  constructor(element, path, query, show) {
    Object.assign(this, { element, path, query, show });
  }

  async load() {
    const tokens = this.#tokens;
    const answer = await get(this.path, { ...this.query, page_token: tokens.at(-1) });
    if (tokens !== this.#tokens) return; // The page was turned meanwhile.
    const next = answer.next_page_token;
    const turn = (key, to) => actionButton("small", key, () => ((this.#tokens = to), this.load()));
    redraw(this.element, [tokens, next], () => [
      tokens.length > 1 ? turn("previous_page", tokens.slice(0, -1)) : next && el("span"),
      next && turn("next_page", [...tokens, next]),
    ]);
    this.show(answer);
  }
}
