// What the server has told this page, and its words in the visitor's language.

export const page = JSON.parse(document.getElementById("page").textContent);
export const language = document.documentElement.lang;

export function say(key, values = {}) {
  return (page.words[key] ?? key).replace(/\{(\w+)\}/g, (_, name) => values[name]);
}
