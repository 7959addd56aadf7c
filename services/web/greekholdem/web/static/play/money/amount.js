import { el, redraw } from "../frame/dom.js";
import { language, say } from "../frame/page.js";
import { decimalsOf, money, toMajor } from "./money.js";
import { readAmount } from "./typed-amount.js";

const POINT = (0.5).toLocaleString(language)[1];
const ARROWS = { ArrowUp: 1, ArrowDown: -1 };

/** A slider and a box that agree on an amount. It is null while the box holds no amount that is certain and in range. */
export function amountPicker({ least, most, start, currency, step = 10 ** decimalsOf(currency), slides = true, changed }) {
  const ariaLabel = say("amount");
  const [ariaValueMin, ariaValueMax] = [toMajor(least, currency), toMajor(most, currency)];
  // Not of type number, in which a browser drops a comma that it does not expect: 12,5 becomes 125.
  const box = el("input.typed", { role: "spinbutton", inputMode: "decimal", autocomplete: "off", ariaLabel, ariaValueMin, ariaValueMax });
  const slider = el("input", { type: "range", min: least, max: most, ariaLabel, hidden: !slides || least === most });
  const problem = el("div.problem", { role: "status" });
  let amount = null;

  function take(value, complaint = "", choices = []) {
    amount = value;
    if (value !== null) slider.value = value;
    box.ariaInvalid = Boolean(complaint);
    box.ariaValueNow = value === null ? null : toMajor(value, currency);
    box.ariaValueText = slider.ariaValueText = value === null ? null : money(value, currency);
    const choice = (each) => el("button.small", { type: "button", onclick: () => (set(each), box.focus()) }, money(each, currency));
    redraw(problem, [complaint, choices], () => [complaint, ...choices.map(choice)]);
    changed(value);
  }

  function set(wanted) {
    const value = Math.min(Math.max(Math.round(wanted), least), most);
    box.value = toMajor(value, currency).replace(".", POINT);
    take(value);
  }

  slider.oninput = () => set(slider.valueAsNumber);
  box.onfocus = () => box.select();
  box.oninput = () => {
    const { readings, certain } = readAmount(box.value, currency);
    const fitting = readings.filter((each) => each >= least && each <= most);
    if (!box.value.trim()) take(null);
    else if (!readings.length) take(null, say("amount_unreadable", { example: toMajor(1250, currency).replace(".", POINT) }));
    else if (!fitting.length) take(null, say("amount_range", { least: money(least, currency), most: money(most, currency) }));
    else if (certain) take(fitting[0]);
    else take(null, say("amount_doubtful"), fitting);
  };
  box.onkeydown = (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    set((amount ?? least) + ARROWS[event.key] * step);
  };
  if (start === undefined) take(null);
  else set(start);
  return { element: el("div.amount", slider, box, problem), value: () => amount, set, focus: () => box.focus() };
}
