// The one way in which these pages make elements. A string is always text, and never markup.

const DOUBLE_TAP_MS = 500;

const drawn = new WeakMap();
const settling = new WeakMap();

export const byId = (id) => document.getElementById(id);

/** As in el("a.small.good", {href}, "text", child). Falsy children are left out. */
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  element.append(...children.flat().filter(Boolean));
  return element;
}

/** Draws again only if `facts` have changed, so that focus, typing and animations survive. */
export function redraw(element, facts, draw) {
  const key = JSON.stringify(facts);
  if (drawn.get(element) === key) return;
  drawn.set(element, key);
  element.replaceChildren(...[draw()].flat().filter(Boolean));
}

/** For controls that have just appeared: the second tap of a double tap was meant for what they replaced. */
export function ignoreTapsBriefly(element) {
  element.classList.add("settling");
  clearTimeout(settling.get(element));
  settling.set(element, setTimeout(() => element.classList.remove("settling"), DOUBLE_TAP_MS));
}

export function redrawControls(element, facts, draw) {
  redraw(element, facts, () => (ignoreTapsBriefly(element), draw()));
}

export function saveFile(name, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
