// What the server has told this page, and its words in the visitor's language.

export const page = JSON.parse(document.getElementById("page").textContent);
export const language = document.documentElement.lang;

// The page of a failed sign-in answers a POST. Sent again, that would sign the next player out.
const loadAfresh = () => (document.getElementById("problem") ? location.replace("/") : location.reload());

// A socket outlives the cookie that opened it, so after a sign-out in one tab, the others would
// still show the player's cards and take their moves. Each page that opens says whose it is.
const tabs = new BroadcastChannel("greekholdem-player");
tabs.onmessage = ({ data }) => data === page.playerId || loadAfresh();
tabs.postMessage(page.playerId);

// Nor may a page that the back button brings out of memory show what it did before a sign-out.
addEventListener("pageshow", ({ persisted }) => persisted && loadAfresh());

export const HANDS_KEY = "greekholdem-hands:";

// Those lists hold hole cards, and are only for the player who was dealt them.
for (const key of Object.keys(sessionStorage).filter((each) => each.startsWith(HANDS_KEY))) {
  if (JSON.parse(key.slice(HANDS_KEY.length))[1] !== page.playerId) sessionStorage.removeItem(key);
}

export function say(key, values = {}) {
  // A time in Greek ends with a full stop, which then ends the sentence too.
  return (page.words[key] ?? key).replace(/\{(\w+)\}(\.?)/g, (_, name, stop) => values[name] + (`${values[name]}`.endsWith(".") ? "" : stop));
}

/** In the viewer's own time zone. */
export const moment = (ms) => new Date(Number(ms)).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });

export const span = (amount, unit) => amount.toLocaleString(language, { style: "unit", unit, unitDisplay: "long" });

/** So that a name in a right-to-left script cannot reorder the words around it. */
export const isolated = (name) => `\u2068${name}\u2069`;

const title = { alert: "", name: document.title };

/** The tab's title has the page's `name`, after an `alert` if there is one. */
export function setTitle({ alert = title.alert, name }) {
  Object.assign(title, { alert }, name && { name: `${name} · ${page.brand}` });
  const text = [title.alert, title.name].filter(Boolean).join(" · ");
  if (document.title !== text) document.title = text;
}
