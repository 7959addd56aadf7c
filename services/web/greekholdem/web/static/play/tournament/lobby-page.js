import { byId, el, redraw } from "../dom.js";
import { goToTable } from "../guest.js";
import { pause } from "../lookups.js";
import { count, money } from "../money.js";
import { tellRefusal } from "../notices.js";
import { say } from "../page.js";
import { tournamentPath } from "./feed.js";
import { Pager } from "./pager.js";
import { watchStarts } from "./starts.js";
import { buyIn, stageBadge, start, tournamentName } from "./wording.js";

const REFRESH_MS = 3000;

const ended = new URLSearchParams(location.search).get("ended") ?? "";
const pager = new Pager(byId("pager"), "/api/tournaments", { ended }, show);
watchStarts(({ entry }) => goToTable(entry.table_id));
for (;;) {
  if (!document.hidden) await pager.load().catch(tellRefusal);
  await pause(REFRESH_MS);
}

function show({ tournaments }) {
  const list = byId("tournaments");
  redraw(list, tournaments.map(({ tournament_id }) => tournament_id), () =>
    tournaments.length ? tournaments.map(() => el("article.panel", el("header"), el("dl"))) : el("p.panel.muted", say("no_tournaments")),
  );
  tournaments.forEach((tournament, at) => {
    // Apart, or a new entry would replace a link in the middle of a click.
    const [header, terms] = list.children[at].children;
    const badge = stageBadge(tournament);
    const link = el("a", { href: tournamentPath(tournament.tournament_id) }, el("bdi", tournamentName(tournament)));
    redraw(header, badge.textContent, () => [el("h2", link), badge]);
    const figures = Object.entries(figuresOf(tournament));
    redraw(terms, figures, () => figures.map(([key, value]) => el("div", el("dt", say(key)), el("dd", value))));
  });
}

function figuresOf(tournament) {
  const { config, progress } = tournament;
  return {
    buy_in: buyIn(config),
    prize_pool: money(progress.prize_pool, config.currency),
    entries: `${count(progress.entries)} / ${count(config.max_entrants)}`,
    game: say(config.structure),
    start: start(tournament),
  };
}
