import { el } from "../frame/dom.js";
import { say } from "../frame/page.js";
import { toMajor, toMinor } from "./money.js";

/** A slider and a box that agree on an amount. The box's own validity keeps it in range. */
export function amountPicker({ least, most, start, currency, changed = () => {} }) {
  const major = (amount) => toMajor(amount, currency);
  const ariaLabel = say("amount");
  const box = el("input", { type: "number", inputMode: "decimal", required: true, ariaLabel });
  Object.assign(box, { min: major(least), max: major(most), step: major(1) });
  const slider = el("input", { type: "range", min: least, max: most, ariaLabel });
  const value = () => toMinor(box.value, currency);

  function set(amount) {
    slider.value = Math.min(Math.max(Math.round(amount), least), most);
    box.value = major(slider.valueAsNumber);
    changed(value());
  }

  slider.oninput = () => set(slider.valueAsNumber);
  box.oninput = () => {
    if (!box.validity.valid) return;
    slider.value = value();
    changed(value());
  };
  set(start);
  return { element: el("div.amount", slider, box), value, set };
}
