"""What every page for players is told: who is there, and what the operator has set."""

from starlette.requests import Request
from starlette.responses import Response

from greekholdem.tournament import ids
from greekholdem.web.accounts.renewal import timing
from greekholdem.web.accounts.sessions import Session
from greekholdem.web.accounts.visitors import admits_spectators
from greekholdem.web.http.language import render_translated
from greekholdem.web.site import site_of


def render_for_player(
    request: Request, session: Session | None, template: str, status: int = 200, /, **values: object
) -> Response:
    site, table_id = site_of(request), request.path_params.get("table_id", "")
    return render_translated(
        request,
        template,
        status,
        player_id=session.caller.subject if session else "",
        session=session and timing(session),
        may_watch=bool(session) or admits_spectators(site),
        table_id=table_id,
        tournament_id=request.path_params.get("tournament_id") or ids.tournament_of(table_id),
        help_url=site.settings.help_url,
        cashier_url=site.settings.cashier_url,
        **values,
    )
