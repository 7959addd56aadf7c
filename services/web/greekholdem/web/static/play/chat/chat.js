// The chat of the table that is in front.

import { byId, el, redraw } from "../frame/dom.js";
import { learnNames, nameOf } from "../frame/names.js";
import { Refusal, actionButton } from "../frame/notices.js";
import { isolated, page, say } from "../frame/page.js";
import { ChatLink } from "./chat-link.js";

const NEAR_THE_END_PX = 24;

const [panel, log, form] = ["chat", "chat-log", "chat-form"].map(byId);
const lines = new Map(); // Kept while their messages are, so that a screen reader reads only what is new.
let link;
let muted = [];
let attempt = {}; // Sent again with the same text, it is said once.

form.onsubmit = (event) => (event.preventDefault(), send());

export const isTyping = () => document.activeElement === form.elements.text && form.elements.text.value !== "";

/** `tableId` is null where there is to be no chat. */
export function drawChat(tableId, isSeated) {
  form.hidden = !isSeated;
  byId("chat-closed").hidden = isSeated;
  if ((link?.tableId ?? null) === tableId) return;
  link?.close();
  // Between two tables it stays, with its focus: a key that is meant for it must not reach the moves.
  if (!tableId) panel.hidden = true;
  log.replaceChildren();
  lines.clear();
  form.reset();
  tellProblem("");
  link = tableId && new ChatLink(tableId, { began, changed: draw, ended: () => (panel.hidden = true) });
}

function began() {
  panel.hidden = false;
  if (page.playerId) link.ask("list_mutes", { page_size: 500 }).then(({ authors }) => ((muted = authors), draw()), () => {});
}

const tellProblem = (text) => (byId("chat-problem").textContent = text);

async function send() {
  const field = form.elements.text;
  const typed = field.value;
  if (!typed.trim()) return;
  if (attempt.text !== typed || attempt.table_id !== link.tableId) attempt = { request_id: crypto.randomUUID(), table_id: link.tableId, text: typed };
  try {
    await link.ask("send", attempt);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return tellProblem(error.message);
  }
  attempt = {};
  if (field.value === typed) field.value = "";
  tellProblem("");
  log.scrollTop = log.scrollHeight;
}

async function setMute(author, isMuted) {
  await link.ask("set_mute", { author, muted: isMuted });
  muted = [...(isMuted ? [author] : []), ...muted.filter((each) => each !== author)];
  draw();
}

function muteButton(author, key) {
  const button = actionButton("small", key, () => setMute(author, key === "mute"));
  button.ariaLabel = `${say(key)}: ${isolated(nameOf(author))}`;
  return button;
}

function draw() {
  if (!link) return;
  const messages = [...link.messages.values()].sort((a, b) => a.message_id - b.message_id);
  const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_THE_END_PX;
  learnNames([...new Set(messages.map(({ author }) => author))], draw);
  for (const [id, line] of lines) if (!link.messages.has(id)) (line.remove(), lines.delete(id));
  messages.forEach(({ message_id, author, text }, at) => {
    if (!lines.has(message_id)) lines.set(message_id, log.insertBefore(el("div"), log.children[at] ?? null));
    const isOwn = author === page.playerId;
    redraw(lines.get(message_id), nameOf(author), () => [
      el("p", el(isOwn ? "bdi.author.own" : "bdi.author", nameOf(author)), " ", el("bdi.said", text)),
      page.playerId && !isOwn && muteButton(author, "mute"),
    ]);
  });
  if (wasAtEnd) log.scrollTop = log.scrollHeight;
  drawMuted();
}

function drawMuted() {
  const list = byId("chat-muted");
  list.hidden = !muted.length;
  list.ontoggle = drawMuted;
  if (list.open) learnNames(muted.slice(0, 50), drawMuted); // More would make too long an address.
  redraw(list.lastElementChild, muted.map((author) => [author, nameOf(author)]), () =>
    muted.map((author) => el("li", el("bdi", nameOf(author)), muteButton(author, "unmute"))),
  );
}
