import { byId, el, redraw } from "../frame/dom.js";
import { pause } from "../frame/lookups.js";
import { tellRefusal } from "../frame/notices.js";
import { say } from "../frame/page.js";
import { Pager } from "../frame/pager.js";
import { goToTable } from "../lobby/guest.js";
import { count, money } from "../money/money.js";
import { tournamentPath } from "./feed.js";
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
