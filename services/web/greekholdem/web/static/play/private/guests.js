// A private table's guests, and for its host, the link that invites more.

import { warn } from "../frame/dialogs.js";
import { byId, el, redraw } from "../frame/dom.js";
import { get, postUntilAnswered } from "../frame/lookups.js";
import { learnNames, nameOf } from "../frame/names.js";
import { actionButton, notify } from "../frame/notices.js";
import { isolated, page, say } from "../frame/page.js";

const FRESH_MS = 5000;

let table;
let found = {};
let askedAt = 0;

/** Called with each drawing of the table, which is at least once a second. */
export function drawGuests(inFront) {
  if (table?.id !== inFront.id) [found, askedAt] = [{}, 0];
  table = inFront;
  if (table.config.private && page.playerId && !document.hidden && Date.now() - askedAt > FRESH_MS) refresh();
  draw();
}

async function refresh() {
  const { id } = table;
  askedAt = Date.now();
  const answer = await get("/api/guests", { table_id: id }).catch(({ reason }) => (reason === "TABLE_NOT_FOUND" ? {} : found));
  if (table.id === id) found = answer;
  draw();
}

function draw() {
  const { guests, code } = found;
  const isShown = guests && table.status !== "TABLE_STATUS_CLOSED";
  byId("guests").hidden = !isShown;
  if (!isShown) return;
  const ids = guests.map(({ guest_id }) => guest_id).reverse();
  const isHost = table.config.host_id === page.playerId;
  for (let at = 0; at < ids.length; at += 25) learnNames(ids.slice(at, at + 25), draw); // Each part is one address.
  redraw(byId("invite"), code, () => code && inviteLink(`${location.origin}/invitations/${code}`));
  redraw(byId("guest-list"), [table.id, ids, ids.map(nameOf), !table.seatOf(page.playerId)], () => ids.map((id) => guestLine(id, isHost)));
  redraw(byId("hosting"), isHost, () => isHost && actionButton("small", "close_table", closeTable));
}

function inviteLink(href) {
  const field = el("input", { readOnly: true, value: href, onfocus: () => field.select() });
  const copy = async () => {
    field.focus(); // Where the browser refuses, the link is at least selected.
    await navigator.clipboard?.writeText(href).then(() => notify(say("copied"), { tone: "good" }), () => {});
  };
  return [el("label", say("invite_link"), field), el("p.muted.fine", say("invite_explained")), actionButton("small", "copy_link", copy)];
}

function guestLine(id, isHost) {
  const name = el("bdi", nameOf(id));
  if (id === table.config.host_id) return el("li", name, el("span.badge", say("host")));
  if (id === page.playerId) return el("li", name, !table.seatOf(id) && actionButton("small", "decline", () => remove(id, "decline", say("decline_explained"))));
  const explained = say("remove_guest_explained", { name: isolated(nameOf(id)) });
  return el("li", name, isHost && actionButton("small", "remove_guest", () => remove(id, "remove_guest", explained)));
}

async function remove(guest_id, key, explained) {
  const table_id = table.id;
  if (!(await warn(say(key), [explained], key))) return;
  await postUntilAnswered("/api/guests/remove", { table_id, guest_id });
  if (guest_id === page.playerId) location.assign("/");
  else await refresh();
}

async function closeTable() {
  const table_id = table.id;
  if (await warn(say("close_table"), [say("close_table_explained")], "close_table")) await postUntilAnswered("/api/private-tables/close", { table_id });
}
