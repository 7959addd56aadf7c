// Keeps the player signed in, and says so when it cannot. The server renews the token when it is asked.

import { el } from "../frame/dom.js";
import { get, pause } from "../frame/lookups.js";
import { notify } from "../frame/notices.js";
import { page, say } from "../frame/page.js";
import { link } from "../live/link.js";

const WAS_SIGNED_IN = "greekholdem-signed-in";
const RETRY_MS = 5000;
const LONGEST_PAUSE_MS = 600_000;
const WARN_BEFORE_MS = 90_000;

export const signInPath = () => `/sign-in?${new URLSearchParams({ next: location.pathname })}`;

export const signsOutOnPurpose = () => sessionStorage.removeItem(WAS_SIGNED_IN);

export function keepSignedIn() {
  const onSignInPage = location.pathname.startsWith("/sign-in");
  if (page.playerId) {
    sessionStorage.setItem(WAS_SIGNED_IN, "1");
    return renewInTime(page.session);
  }
  if (sessionStorage.getItem(WAS_SIGNED_IN) && !document.getElementById("problem")) {
    notify(say("signed_out"), { lasting: true, link: !onSignInPage && el("a", { href: signInPath() }, say("sign_in_again")) });
  }
  sessionStorage.removeItem(WAS_SIGNED_IN);
}

async function renewInTime(session) {
  let warning = null;
  for (let waitMs = session.renew_in_ms; ; ) {
    await pause(Math.min(Math.max(waitMs, 0), LONGEST_PAUSE_MS));
    // One tab at a time, since a refresh token may be good for one use.
    const answer = await navigator.locks.request("greekholdem-renewal", () => get("/api/session").catch((refusal) => refusal));
    if (answer.reason === "UNAUTHENTICATED" || (!answer.reason && answer.player_id !== page.playerId)) return location.reload();
    waitMs = answer.reason ? RETRY_MS : answer.renew_in_ms > 0 ? answer.renew_in_ms : Math.min(RETRY_MS, answer.expires_in_ms);
    if (answer.expires_ms > session.expires_ms) {
      session = answer;
      warning = warning?.remove();
      link.reopen();
    } else if (answer.renew_in_ms <= 0 && answer.expires_in_ms < WARN_BEFORE_MS) {
      const way = el("a", { href: signInPath(), target: "_blank" }, say("sign_in_again"));
      warning ??= notify(say("sign_in_ends"), { lasting: true, link: way });
    }
  }
}
