// How this browser's user likes the table.

import { el } from "./dom.js";
import { say } from "./page.js";

const KEY = "greekholdem-preferences";
// One stray letter could fold a hand, so the keys are off until they are asked for.
const DEFAULTS = { turn_sound: true, four_colors: true, shortcuts: false, turn_in_front: true };

const chosen = () => ({ ...DEFAULTS, ...JSON.parse(localStorage.getItem(KEY)) });

export const prefers = (name) => chosen()[name];

export function applyPreferences() {
  document.documentElement.classList.toggle("two-colors", !prefers("four_colors"));
  document.documentElement.classList.toggle("shortcuts", prefers("shortcuts"));
}

export function preferenceBoxes() {
  return Object.keys(DEFAULTS).map((name) => {
    const onchange = ({ target }) => {
      localStorage.setItem(KEY, JSON.stringify({ ...chosen(), [name]: target.checked }));
      applyPreferences();
    };
    return el("label.tick", el("input", { type: "checkbox", checked: prefers(name), onchange }), say(name));
  });
}
