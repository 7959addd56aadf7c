"""`IntegrityService`."""

from collections.abc import Sequence

from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import BACK_OFFICE, Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.table import requests, staff
from greekholdem.table.adapters.postgres import aliases, cases, hands, links, staff_log
from greekholdem.table.adapters.postgres.cases import Reported
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.api import hand_pages as pages
from greekholdem.table.api.changes import own_change, staff_change
from greekholdem.table.deals import Deals
from greekholdem.table.integrity.cases import REPORT_WEIGHT, Ground, as_evidence, subject_of
from greekholdem.table.ports import Clock
from greekholdem.v1 import integrity_pb2 as pb
from greekholdem.v1.dealing_pb2 import Card, HoleCards
from greekholdem.v1.history_pb2 import FinishedHand
from greekholdem.v1.integrity_pb2_grpc import IntegrityServiceServicer

MAX_ALIASES = 100

READERS = (*BACK_OFFICE, Role.INTEGRITY)
JUDGES = (Role.SUPPORT, Role.INTEGRITY, Role.ADMIN)

_VERDICTS = (pb.CASE_STATUS_CONFIRMED, pb.CASE_STATUS_DISMISSED)


class Integrity(IntegrityServiceServicer):
    def __init__(self, db: Database, deals: Deals, clock: Clock) -> None:
        self._db = db
        self._deals = deals
        self._clock = clock

    @allow(*JUDGES)
    async def AddLink(self, request: pb.AddLinkRequest, context: Context) -> pb.AddLinkResponse:
        if len(player_ids := _player_ids(request.player_ids)) < 2:
            raise Refusal(Reason.INVALID_FIELD, "a link needs at least two different players")
        change = staff_change(request.request_id, request, self._clock, player_ids[0])
        staff_id = current_caller().subject
        wanted = pb.LinkGroup(player_ids=player_ids, reason=request.reason, added_by=staff_id)
        if not (group := await links.add(self._db, change, wanted)):
            raise requests.reused_id()
        return pb.AddLinkResponse(group=group)

    @allow(*JUDGES)
    async def RemoveLink(
        self, request: pb.RemoveLinkRequest, context: Context
    ) -> pb.RemoveLinkResponse:
        player_ids, group_id = (
            _player_ids(request.player_ids),
            min(request.group_id, pages.MAX_NUMBER),
        )
        change = staff_change(request.request_id, request, self._clock, f"link {group_id}")
        if not (group := await links.find(self._db, group_id)):
            raise Refusal(Reason.NOT_FOUND, "no link group has that number")
        if current_caller().subject in group.player_ids:
            raise Refusal(Reason.FORBIDDEN, "you cannot change a link group that you are in")
        changes = group.player_ids and set(player_ids) <= set(group.player_ids)
        if not changes and not await staff_log.was_used(self._db, change):
            problem = "does not have each of those players" if group.player_ids else "has ended"
            raise Refusal(Reason.NOT_FOUND, f"link group {group_id} {problem}")
        if not await links.remove(self._db, change, group_id, player_ids):
            raise requests.reused_id()
        return pb.RemoveLinkResponse(group=await links.find(self._db, group_id))

    @allow(*READERS)
    async def ListLinks(
        self, request: pb.ListLinksRequest, context: Context
    ) -> pb.ListLinksResponse:
        before, size = _page(request)
        found = await links.page(self._db, request.player_id, before, size + 1)
        return pb.ListLinksResponse(
            groups=[each for _, each in found[:size]], next_page_token=fields.next_page(found, size)
        )

    @allow(*READERS)
    async def ListLinkSuggestions(
        self, request: pb.ListLinkSuggestionsRequest, context: Context
    ) -> pb.ListLinkSuggestionsResponse:
        before, size = _page(request)
        found = await links.suggestions(self._db, request.player_id, before, size + 1)
        return pb.ListLinkSuggestionsResponse(
            suggestions=[each for _, each in found[:size]],
            next_page_token=fields.next_page(found, size),
        )

    @allow(*READERS)
    async def ResolveAliases(
        self, request: pb.ResolveAliasesRequest, context: Context
    ) -> pb.ResolveAliasesResponse:
        table_id = requests.check_table_id(request.table_id)
        fields.check_count("aliases", len(request.aliases), MAX_ALIASES)
        wanted = {fields.check_id("aliases", alias) for alias in request.aliases}
        await self._log_look(request)
        found = await aliases.identities(self._db, table_id, wanted)
        return pb.ResolveAliasesResponse(player_ids={a: i.player_id for a, i in found.items()})

    @allow(Role.PLAYER)
    async def ReportHand(
        self, request: pb.ReportHandRequest, context: Context
    ) -> pb.ReportHandResponse:
        change, reporter = own_change(request.request_id, request), current_caller().subject
        if not fields.check_text("text", request.text, fields.MAX_REASON_CHARS).strip():
            raise Refusal(Reason.INVALID_FIELD, "text is required")
        hand, players = await self._hand(request.table_id, request.hand)
        others = {s.seat: players[s.player_id] for s in hand.events[0].hand_started.seats}
        if reporter not in others.values():
            raise Refusal(Reason.FORBIDDEN, "you can report only a hand that you were dealt into")
        others = {seat: player_id for seat, player_id in others.items() if player_id != reporter}
        if not others.keys() >= set(request.seats):
            raise Refusal(Reason.INVALID_FIELD, "seats must be other players' seats in that hand")
        suspects = {others[seat] for seat in request.seats or others}
        reason = pb.CaseReason(signal=pb.SIGNAL_REPORT, text=request.text, reported_by=reporter)
        reason.time_ms = self._clock.now_ms()
        subject = subject_of(("", "", f"{hand.table_id} {hand.hand}", *suspects))
        ground = Ground(subject, suspects, REPORT_WEIGHT, reason, [as_evidence(hand, players)])
        match await cases.report(self._db, change, reason, ground):
            case Reported.REUSED_ID:
                raise requests.reused_id()
            case Reported.TOO_MANY:
                problem = f"the limit is {cases.MAX_REPORTS_A_DAY} reports in 24 hours"
                raise Refusal(Reason.TOO_MANY_REPORTS, problem)
        return pb.ReportHandResponse()

    @allow(*READERS)
    async def ListCases(
        self, request: pb.ListCasesRequest, context: Context
    ) -> pb.ListCasesResponse:
        before, size = _page(request)
        found = await cases.page(self._db, request, current_caller().subject, before, size + 1)
        size = pages.fitting([case.ByteSize() for _, case in found[:size]])
        return pb.ListCasesResponse(
            cases=[case for _, case in found[:size]], next_page_token=fields.next_page(found, size)
        )

    @allow(*READERS)
    async def GetCase(self, request: pb.GetCaseRequest, context: Context) -> pb.GetCaseResponse:
        return pb.GetCaseResponse(case=await self._case(request.case_id))

    @allow(*JUDGES)
    async def DecideCase(
        self, request: pb.DecideCaseRequest, context: Context
    ) -> pb.DecideCaseResponse:
        if request.verdict not in _VERDICTS:
            raise Refusal(Reason.INVALID_FIELD, "verdict must be confirmed or dismissed")
        case = await self._case(request.case_id)
        change = staff_change(request.request_id, request, self._clock, f"case {case.case_id}")
        if not await cases.decide(self._db, change, case, request, current_caller().subject):
            raise Refusal(Reason.ALREADY_DECIDED, f"case {case.case_id} has a verdict")
        return pb.DecideCaseResponse(case=await self._case(case.case_id))

    @allow(Role.INTEGRITY)
    async def GetCaseHoleCards(
        self, request: pb.GetCaseHoleCardsRequest, context: Context
    ) -> pb.GetCaseHoleCardsResponse:
        case, wanted = await self._case(request.case_id), (request.table_id, request.hand)
        if all((each.table_id, each.hand) != wanted for each in case.hands):
            raise Refusal(Reason.NOT_FOUND, f"that is not one of the hands of case {case.case_id}")
        hand, players = await self._hand(*wanted)
        if current_caller().subject in players.values():
            raise Refusal(Reason.FORBIDDEN, "you cannot open a hand that you played")
        await self._log_look(request)
        opened = pb.GetCaseHoleCardsResponse()
        for name, player_id in players.items():
            held = await self._deals.past_hole_cards(hand.table_id, hand.hand, name)
            cards = [Card(text=card.text) for card in held.cards]
            shown = HoleCards(hand=hand.hand, seat=held.seat, player_id=player_id, cards=cards)
            opened.hole_cards.append(shown)
        return opened

    async def _case(self, case_id: int) -> pb.Case:
        case = await cases.find(self._db, min(case_id, pages.MAX_NUMBER))
        if case is None or current_caller().subject in case.player_ids:
            raise Refusal(Reason.NOT_FOUND, "no case has that number")
        return case

    async def _hand(self, table_id: str, number: int) -> tuple[FinishedHand, dict[str, str]]:
        """With each player's own id, by what its log calls them."""
        hand_id = pages.hand_id(table_id, number)
        if not (entry := (await hands.find(self._db, [hand_id])).get(hand_id)):
            raise Refusal(Reason.NOT_FOUND, "that table has finished no such hand")
        if not (hand := (await hands.read(self._db, [entry]))[0]):
            raise hands.damaged(entry)
        return hand, (await aliases.players_in(self._db, [hand]))[0]

    async def _log_look(
        self, request: pb.ResolveAliasesRequest | pb.GetCaseHoleCardsRequest
    ) -> None:
        fields.check_reason(request.reason)
        looker, now_ms = current_caller().subject, self._clock.now_ms()
        await staff_log.note(self._db, staff.action_of(request, looker, now_ms, request.table_id))


def _player_ids(given: Sequence[str]) -> list[str]:
    fields.check_count("player_ids", len(given), links.MAX_GROUP_PLAYERS)
    return sorted({fields.check_id("player_ids", player_id) for player_id in given})


def _page(
    request: pb.ListLinksRequest | pb.ListLinkSuggestionsRequest | pb.ListCasesRequest,
) -> tuple[int | None, int]:
    fields.check_text("player_id", request.player_id, fields.MAX_ID_CHARS)
    return fields.page_position(request.page_token), fields.check_page_size(request.page_size)
