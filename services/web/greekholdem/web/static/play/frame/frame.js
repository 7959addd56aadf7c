// What runs on every page for players.

import { refreshBar } from "../account/bar.js";
import { keepSignedIn } from "../account/session.js";
import { askBeforeSigningOut } from "../account/sign-out.js";
import { explainEvents } from "../live/explanations.js";
import { followOwnTables } from "../live/own-tables.js";
import { showOwnTables } from "../live/table-strip.js";
import { showOwnEntries } from "../tournament/own-entries.js";
import { byId } from "./dom.js";
import { learnNames, nameOf } from "./names.js";
import { page } from "./page.js";
import { applyPreferences } from "./preferences.js";

applyPreferences();
addEventListener("storage", applyPreferences);
keepSignedIn();
if (page.playerId) {
  learnNames([page.playerId], () => (byId("own-name").textContent = nameOf(page.playerId)));
  refreshBar();
  explainEvents();
  showOwnTables();
  followOwnTables();
  showOwnEntries();
  askBeforeSigningOut(byId("sign-out"));
}
