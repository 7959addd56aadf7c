// The lobby, and one of its tables, live.

import { mayBuy } from "../account/bar.js";
import { byId } from "../frame/dom.js";
import { pause } from "../frame/lookups.js";
import { whileResting } from "../frame/notices.js";
import { page } from "../frame/page.js";
import { findSeats } from "../live/own-tables.js";
import { openPrivateTable, refreshInvitations } from "../private/invitations.js";
import { twoPlusThree } from "../table/cards.js";
import { watchStarts } from "../tournament/starts.js";
import { featureOneOf } from "./featured.js";
import { goToTable, playAsGuest } from "./guest.js";
import { quickSeat } from "./quick-seat.js";
import { TableList } from "./table-list.js";

const REFRESH_MS = 3000;

const onClick = (id, work) => byId(id)?.addEventListener("click", (event) => whileResting(event.currentTarget, work));
const showWaysToPlay = () => byId("ways-to-play")?.toggleAttribute("hidden", !mayBuy());

byId("example")?.append(twoPlusThree(["As", "Ks"], ["Qs", "Js", "Ts"]));
onClick("play-now", playAsGuest);
onClick("quick-seat", quickSeat);
onClick("open-private", openPrivateTable);
addEventListener("bar", showWaysToPlay);
showWaysToPlay();
watchStarts(({ entry }) => goToTable(entry.table_id));
if (page.playerId) findSeats();
if (page.mayWatch) {
  const list = new TableList(byId("lobby"), byId("filters"));
  for (;;) {
    if (page.playerId && !document.hidden) await refreshInvitations();
    const tables = !document.hidden && (await list.refresh());
    if (tables && byId("featured") && list.isWhole) featureOneOf(tables);
    await pause(REFRESH_MS);
  }
}
