// Keeps #status current. It has its own short patience, so that staff soon hear of a frozen server.

const EVERY_MS = 1000;
const PATIENCE_MS = 7000; // longer than the server waits for Prometheus

async function fetchLines() {
  const response = await fetch("/console/status", { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (response.status === 401) location.assign(location.href);
  if (!response.ok) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html").body.firstElementChild;
}

const status = document.getElementById("status");
const unanswered = () => document.getElementById("unanswered").content.firstElementChild.cloneNode(true);

while (status) {
  await new Promise((resolve) => setTimeout(resolve, EVERY_MS));
  if (document.hidden) continue;
  const lines = await fetchLines().catch(unanswered);
  if (!lines.isEqualNode(status.firstElementChild)) status.replaceChildren(lines);
}
