// Which tables this browser has in front, in any of its tabs.

const LOCK = "greekholdem-in-front:";

let release = () => {};

/** In place of the one that this tab had. */
export function holdInFront(tableId) {
  const { promise, resolve } = Promise.withResolvers();
  release();
  release = resolve;
  navigator.locks.request(LOCK + tableId, { mode: "shared" }, () => promise);
}

export async function tablesInFront() {
  const { held } = await navigator.locks.query();
  return held.filter(({ name }) => name.startsWith(LOCK)).map(({ name }) => name.slice(LOCK.length));
}
