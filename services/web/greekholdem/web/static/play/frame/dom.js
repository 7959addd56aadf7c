// The one way in which these pages make elements. A string is always text, and never markup.

const drawn = new WeakMap();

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
