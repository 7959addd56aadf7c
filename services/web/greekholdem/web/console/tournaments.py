"""The list of tournaments, one tournament's page, and creating, pausing and cancelling one."""

import asyncio
import time
from collections import Counter
from typing import Any
from urllib.parse import quote

from starlette.responses import RedirectResponse, Response

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import MAX_PAGE_SIZE
from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1 import tournament_terms_pb2 as terms
from greekholdem.v1.tournament_pb2_grpc import TournamentServiceStub
from greekholdem.web.console import tournament_form
from greekholdem.web.console.context import PAGE_SIZE, Order, StaffContext
from greekholdem.web.http.forms import read_form
from greekholdem.web.http.problems import status_of
from greekholdem.web.prizes import prize_bands

_ADMIN = frozenset({Role.ADMIN})
_PAYMENTS = {"refund": terms.CANCEL_PAYMENT_REFUND, "pay-out": terms.CANCEL_PAYMENT_PAY_OUT}


async def listing(context: StaffContext) -> Response:
    wanted = pb.ListTournamentsRequest(
        include_ended=bool(context.asked("all")),
        page_size=PAGE_SIZE,
        page_token=context.asked("page"),
    )
    found = await context.call(TournamentServiceStub(context.api.tables).ListTournaments, wanted)
    return context.page("tournaments", listing=found)


async def tournament(context: StaffContext) -> Response:
    return await _tournament_page(context)


async def switch(context: StaffContext) -> Response:
    context.session.caller.require(_ADMIN, "pausing or cancelling a tournament")
    order = await context.order("pause", "resume", *_PAYMENTS)
    stub, name = TournamentServiceStub(context.api.tables), _id(context)
    fields: Any = {"request_id": order.request_id, "tournament_id": name, "reason": order.reason}
    try:
        if order.verb == "pause":
            await context.call(stub.PauseTournament, pb.PauseTournamentRequest(**fields))
        elif order.verb == "resume":
            await context.call(stub.ResumeTournament, pb.ResumeTournamentRequest(**fields))
        else:
            cancel = pb.CancelTournamentRequest(payment=_PAYMENTS[order.verb], **fields)
            await context.call(stub.CancelTournament, cancel)
    except Refusal as refusal:
        return await _tournament_page(context, order, refusal)
    return _go_to(name)


async def blank_form(context: StaffContext) -> Response:
    context.session.caller.require(_ADMIN, "creating a tournament")
    defaults = {name: field.default for name, field in tournament_form.FIELDS.items()}
    return _form_page(context, defaults)


async def create(context: StaffContext) -> Response:
    context.session.caller.require(_ADMIN, "creating a tournament")
    form = await read_form(context.request)
    try:
        asked = pb.CreateTournamentRequest(
            request_id=form.get("request_id", ""), config=tournament_form.read_config(form)
        )
        made = await context.call(TournamentServiceStub(context.api.tables).CreateTournament, asked)
    except Refusal as refusal:
        if refusal.reason is not Reason.UNAVAILABLE:  # Only then may it have been created.
            form.pop("request_id", None)
        return _form_page(context, form, refusal)
    return _go_to(made.tournament.tournament_id)


def _form_page(
    context: StaffContext, values: dict[str, str], refusal: Refusal | None = None
) -> Response:
    wrong, problem = tournament_form.explain(refusal) if refusal else ("", "")
    return context.page(
        "new_tournament",
        status_of(refusal) if refusal else 200,
        form=tournament_form,
        values=values,
        wrong=wrong,
        problem=problem,
    )


async def _tournament_page(
    context: StaffContext, refused: Order | None = None, refusal: Refusal | None = None
) -> Response:
    stub, name = TournamentServiceStub(context.api.tables), _id(context)

    async def standings(size: int, token: str) -> pb.ListStandingsResponse:
        wanted = pb.ListStandingsRequest(tournament_id=name, page_size=size, page_token=token)
        return await context.call(stub.ListStandings, wanted)

    found, page, leaders = await asyncio.gather(
        context.call(stub.GetTournament, pb.GetTournamentRequest(tournament_id=name)),
        standings(PAGE_SIZE, context.asked("page")),
        standings(MAX_PAGE_SIZE, ""),
    )
    seated = Counter(entry.table_id for entry in leaders.entries if entry.table_id)
    clock = found.tournament.progress.clock
    gone_ms = int(time.time() * 1000) - clock.at_ms if clock.running else 0
    return context.page(
        "tournament",
        status_of(refusal) if refusal else 200,
        tournament=found.tournament,
        prizes=list(prize_bands(found.prizes)),
        standings=page,
        tables=sorted((int(table.rpartition("-")[2]), table, n) for table, n in seated.items()),
        all_seated_listed=not (leaders.next_page_token and leaders.entries[-1].table_id),
        left_ms=max(0, clock.left_ms - gone_ms),
        names=await context.names(entry.player_id for entry in page.entries),
        refused=refused,
        refusal=refusal,
    )


def _id(context: StaffContext) -> str:
    return str(context.request.path_params["tournament_id"])


def _go_to(tournament_id: str) -> Response:
    return RedirectResponse(f"/console/tournaments/{quote(tournament_id)}", 303)
