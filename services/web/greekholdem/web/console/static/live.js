// Keeps a page's #live part current.

const PATIENCE_MS = 15_000;

async function refresh(live) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(live.dataset.from ?? location.href, { signal });
  if (response.status === 401) location.assign(location.href);
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById("live");
  if (fresh) patch(live, fresh);
  else location.reload(); // What it was waiting for is over.
}

// Only what has changed is replaced, so focus, a selection and a click in progress survive.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  const alike = old.cloneNode().isEqualNode(fresh.cloneNode());
  if (!alike || old.childNodes.length !== fresh.childNodes.length) return old.replaceWith(fresh);
  [...fresh.childNodes].forEach((child, index) => patch(old.childNodes[index], child));
}

for (let live; (live = document.getElementById("live")); ) {
  await new Promise((resolve) => setTimeout(resolve, Number(live.dataset.everyMs)));
  if (document.hidden) continue;
  document.getElementById("stale").hidden = await refresh(live).then(() => true, () => false);
}
