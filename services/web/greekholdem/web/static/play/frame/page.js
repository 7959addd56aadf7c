// What the server has told this page, and its words in the visitor's language.

export const page = JSON.parse(document.getElementById("page").textContent);
export const language = document.documentElement.lang;

// A socket outlives the cookie that opened it, so after a sign-out in one tab, the others would
// still show the player's cards and take their moves. Each page that opens says whose it is.
const tabs = new BroadcastChannel("greekholdem-player");
tabs.onmessage = ({ data }) => data === page.playerId || location.reload();
tabs.postMessage(page.playerId);

export function say(key, values = {}) {
  return (page.words[key] ?? key).replace(/\{(\w+)\}/g, (_, name) => values[name]);
}
