// One tournament: entering it, how it stands, and its terms.

import { isBarred, mayBuy } from "../account/bar.js";
import { signInPath } from "../account/session.js";
import { byId, el, redraw, redrawControls } from "../frame/dom.js";
import { post } from "../frame/lookups.js";
import { learnNames, nameOf } from "../frame/names.js";
import { actionButton, notify } from "../frame/notices.js";
import { page, say, setTitle } from "../frame/page.js";
import { Pager } from "../frame/pager.js";
import { goToTable, tablePath } from "../lobby/guest.js";
import { count, money } from "../money/money.js";
import { Wallet } from "../money/wallet.js";
import { Feed, fetchWithPrizes, tournamentPath } from "./feed.js";
import { drawFigures, fieldFigure, levelFigures, poolFigure } from "./figures.js";
import * as sheets from "./sheets.js";
import { awaitStart, hasJustStarted, watchStarts } from "./starts.js";
import { buyIn, entryLines, isRunning, mayReEnter, paragraphs, priceOf, stageBadge, start, tournamentName } from "./wording.js";

const api = `/api${tournamentPath(page.tournamentId)}`;

let entries = [];
let entering = false; // An entry may get its table before this page has seen it wait for one.

const feed = new Feed(page.tournamentId, { changed, ended, fetch: fetchWithPrizes });
const pager = new Pager(byId("pager"), `${api}/standings`, {}, showStandings);
const wallet = new Wallet(draw);
addEventListener("bar", () => feed.tournament && draw());
watchStarts(({ entry }) => goToTable(entry.table_id));

async function changed() {
  const { entry } = feed.tournament;
  if (hasJustStarted(feed.tournament) || (entering && entry?.table_id)) return goToTable(entry.table_id);
  draw();
  if (document.hidden && !feed.tournament.settled) return;
  await Promise.all([pager.load(), page.playerId && wallet.refresh(feed.tournament.config.currency)]);
}

function ended(refusal) {
  notify(refusal.reason === "NOT_FOUND" ? say("no_such_tournament") : refusal.message, { lasting: true });
  byId("way-out").hidden = false;
}

function showStandings(answer) {
  entries = answer.entries;
  learnNames(entries.map(({ player_id }) => player_id), draw);
  draw();
}

function draw() {
  const { tournament } = feed;
  const { config, progress, prizes } = tournament;
  const [name, badge, lines] = [tournamentName(tournament), stageBadge(tournament), entryLines(tournament)];
  setTitle({ name });
  byId("tournament").hidden = false;
  redraw(byId("title"), badge.textContent, () => [el("h1", el("bdi", name)), badge]);
  redraw(byId("entry"), lines, () => paragraphs(lines));
  drawOffer(tournament);
  drawFigures(byId("figures"), [
    [say("buy_in"), buyIn(config)],
    poolFigure(tournament),
    Number(progress.started_at_ms) ? fieldFigure(tournament) : [say("entries"), `${count(progress.entries)} / ${count(config.max_entrants)}`],
    ...(isRunning(tournament) ? levelFigures(tournament) : [[say("start"), start(tournament)]]),
  ]);
  redraw(byId("standings"), [entries, entries.map(({ player_id }) => nameOf(player_id))], () => sheets.standings(entries, config.currency));
  redraw(byId("prizes"), [prizes, progress.prizes_fixed], () => sheets.prizes(tournament));
  redraw(byId("structure"), [progress.status, progress.clock?.level, progress.clock?.on_break], () => sheets.structure(tournament));
}

function drawOffer(tournament) {
  const { config, entry } = tournament;
  const [key, price] = [offerOf(tournament), priceOf(config)];
  const button = (kind, work) => actionButton(kind, price ? key : `${key}_free`, work, { amount: money(price, config.currency) });
  redrawControls(byId("offer"), [key, entry?.table_id], () => {
    if (key === "go_to_table") return el("a.button.primary", { href: tablePath(entry.table_id) }, say(key));
    return key && (key === "unregister" ? button("", unregister) : button("primary", register));
  });
  byId("purse").textContent = wallet.text && `${say("wallet")}: ${wallet.text}`;
}

function offerOf(tournament) {
  const { config, progress, entry } = tournament;
  if (entry?.status === "ENTRY_STATUS_PLAYING") return "go_to_table";
  if (entry?.status === "ENTRY_STATUS_REGISTERED") return progress.status === "TOURNAMENT_STATUS_REGISTERING" && "unregister";
  if (isBarred() || (priceOf(config) && !mayBuy())) return false;
  if (!progress.registration_open || progress.entries >= config.max_entrants) return false;
  return !entry || entry.status === "ENTRY_STATUS_REFUNDED" ? "register" : mayReEnter(tournament) && "re_enter";
}

async function register() {
  if (!page.playerId) {
    if (!page.local) return location.assign(signInPath());
    await post("/local/guest", { table_id: page.tournamentId });
  }
  entering = true;
  await post(`${api}/register`, { request_id: crypto.randomUUID() });
  awaitStart(page.tournamentId, feed.tournament.config.starts_at_ms);
  if (page.playerId) feed.refresh();
  else location.reload();
}

async function unregister() {
  await post(`${api}/unregister`, { request_id: crypto.randomUUID() });
  feed.refresh();
}
