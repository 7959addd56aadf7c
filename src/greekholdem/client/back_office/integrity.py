"""Link groups, aliases and cases, for one caller."""

from collections.abc import AsyncIterator, Collection, Iterable

import grpc

from greekholdem.client.back_office.repayments import repayment_of
from greekholdem.client.connection.pages import paged
from greekholdem.client.connection.retries import Caller, new_request_id
from greekholdem.client.money.wallet import Wallet
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1 import integrity_pb2 as pb
from greekholdem.v1.accounting_pb2 import Adjustment
from greekholdem.v1.dealing_pb2 import HoleCards
from greekholdem.v1.integrity_pb2_grpc import IntegrityServiceStub


class Integrity:
    def __init__(self, channel: grpc.aio.Channel, wallet: Wallet, call: Caller) -> None:
        self._stub = IntegrityServiceStub(channel)
        self._wallet = wallet
        self._call = call

    async def link(self, player_ids: Iterable[str], reason: str, *, key: str = "") -> pb.LinkGroup:
        """No two of them may then sit together. A repeat with the same `key` adds no other."""
        request = pb.AddLinkRequest(
            request_id=key or new_request_id(), player_ids=_listed(player_ids), reason=reason
        )
        return (await self._call(self._stub.AddLink, request)).group

    async def unlink(
        self, group_id: int, reason: str, player_ids: Iterable[str] = ()
    ) -> pb.LinkGroup:
        """Ends the group, or takes only these players out of it. Gives what is left."""
        request = pb.RemoveLinkRequest(
            request_id=new_request_id(), group_id=group_id, reason=reason
        )
        request.player_ids.extend(_listed(player_ids))
        return (await self._call(self._stub.RemoveLink, request)).group

    def links(self, player_id: str = "") -> AsyncIterator[pb.LinkGroup]:
        request = pb.ListLinksRequest(player_id=player_id)
        return paged(self._call, self._stub.ListLinks, request, lambda page: page.groups)

    def suggested_links(self, player_id: str = "") -> AsyncIterator[pb.LinkSuggestion]:
        """Players whose tokens had the same `device_hash` or `address_hash`."""
        request = pb.ListLinkSuggestionsRequest(player_id=player_id)
        return paged(self._call, self._stub.ListLinkSuggestions, request, lambda p: p.suggestions)

    async def resolve(self, table_id: str, aliases: Iterable[str], reason: str) -> dict[str, str]:
        """Each alias's player. The look goes in the staff log."""
        request = pb.ResolveAliasesRequest(
            table_id=table_id, aliases=_listed(aliases), reason=reason
        )
        return dict((await self._call(self._stub.ResolveAliases, request)).player_ids)

    async def report(
        self, table_id: str, hand: int, text: str, *, seats: Iterable[int] = ()
    ) -> None:
        """For a player: asks staff to look at one of their finished hands."""
        request = pb.ReportHandRequest(
            request_id=new_request_id(), table_id=table_id, hand=hand, text=text, seats=seats
        )
        await self._call(self._stub.ReportHand, request)

    def cases(
        self, player_id: str = "", *, include_decided: bool = False
    ) -> AsyncIterator[pb.Case]:
        """Newest first, without their hands."""
        request = pb.ListCasesRequest(player_id=player_id, include_decided=include_decided)
        return paged(self._call, self._stub.ListCases, request, lambda page: page.cases)

    async def case(self, case_id: int) -> pb.Case:
        return (await self._call(self._stub.GetCase, pb.GetCaseRequest(case_id=case_id))).case

    async def decide(self, case_id: int, confirmed: bool, reason: str) -> pb.Case:
        request = pb.DecideCaseRequest(request_id=new_request_id(), case_id=case_id, reason=reason)
        request.verdict = pb.CASE_STATUS_CONFIRMED if confirmed else pb.CASE_STATUS_DISMISSED
        return (await self._call(self._stub.DecideCase, request)).case

    async def cards(self, case_id: int, table_id: str, hand: int, reason: str) -> list[HoleCards]:
        """Every seat's, for the role `integrity`. The look goes in the staff log."""
        request = pb.GetCaseHoleCardsRequest(
            case_id=case_id, table_id=table_id, hand=hand, reason=reason
        )
        return list((await self._call(self._stub.GetCaseHoleCards, request)).hole_cards)

    async def repay(self, case_id: int, player_ids: Collection[str] = ()) -> list[Adjustment]:
        """Proposes to give back a confirmed case's losses. Someone else must approve each.

        By default it is for all who lost money and are no suspects. A repeat gives those that are
        pending or posted, and proposes none twice, nor for a hand that another case repays.
        """
        case, named = await self.case(case_id), set(_listed(player_ids))
        if case.status != pb.CASE_STATUS_CONFIRMED:
            raise Refusal(Reason.INVALID_FIELD, f"case {case_id} is not confirmed")
        if others := named - {loss.player_id for loss in case.losses if loss.currency}:
            raise Refusal(Reason.NOT_FOUND, f"{min(others)} lost no money in case {case_id}")
        accounting = self._wallet.accounting
        due = [
            await repayment_of(case, place, accounting, self.case)
            for place, loss in enumerate(case.losses, 1)
            if loss.currency and (loss.player_id in named if named else not loss.suspect)
        ]
        for obstacle in filter(None, (each.obstacle for each in due)):
            raise Refusal(Reason.ALREADY_DECIDED, obstacle)
        return [
            standing
            or await accounting.propose_adjustment(
                loss.player_id, loss.currency, loss.amount, f"repays case {case_id}", key=key
            )
            for loss, standing, _, key in due
        ]


def _listed(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
