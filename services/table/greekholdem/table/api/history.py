"""`HistoryService`. Only `_as_seen` adds a hole card, and only by the caller's own identity."""

import asyncio
from collections.abc import Callable, Sequence

from greekholdem.fairness import seal_hash
from greekholdem.history import PlayedHand, tell, to_phh
from greekholdem.receipts.receipt import build_receipt
from greekholdem.receipts.writer import write_receipt
from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import BACK_OFFICE, Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.table.adapters.peers import GrpcDealer
from greekholdem.table.adapters.postgres import aliases, hands, names, spans
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.api import hand_pages as pages
from greekholdem.table.api.session import SessionContext
from greekholdem.table.deals import Deals
from greekholdem.table.requests import no_such_table
from greekholdem.table.streams.reader import hidden
from greekholdem.tournament.ids import is_cash
from greekholdem.v1 import history_pb2 as pb
from greekholdem.v1.audit_pb2 import UnreadableHands
from greekholdem.v1.history_pb2_grpc import HistoryServiceServicer
from greekholdem.wire.hands import hand_record, played_hand, public_cards, viewer_of
from greekholdem.wire.proofs import proof_from_proto


def _as_phh(hand: PlayedHand) -> str:
    return f"[{hand.table_id}-{hand.number}]\n{to_phh(hand)}"


_WRITERS: dict[int, Callable[[PlayedHand], str]] = {
    pb.HAND_FORMAT_UNSPECIFIED: _as_phh,
    pb.HAND_FORMAT_PHH: _as_phh,
    pb.HAND_FORMAT_TEXT: tell,
}


class History(HistoryServiceServicer):
    def __init__(
        self,
        db: Database,
        names: Database,
        dealer: GrpcDealer,
        deals: Deals,
        shared: SessionContext,
    ) -> None:
        self._db = db
        self._names = names
        self._dealer = dealer
        self._deals = deals
        self._shared = shared
        self._load = shared.node.load

    @allow(Role.PLAYER, *BACK_OFFICE)
    async def ListHands(
        self, request: pb.ListHandsRequest, context: Context
    ) -> pb.ListHandsResponse:
        self._load.admit()
        entries, found = await self._page(request)
        sent = pages.fitting([hand.ByteSize() for hand in found])
        token = pages.token_after(entries, sent)
        return pb.ListHandsResponse(hands=found[:sent], next_page_token=token)

    @allow(Role.PLAYER, *BACK_OFFICE)
    async def ExportHands(
        self, request: pb.ExportHandsRequest, context: Context
    ) -> pb.ExportHandsResponse:
        self._load.admit()
        if request.format not in _WRITERS:
            raise Refusal(Reason.INVALID_FIELD, "format must be PHH or text")
        entries, found = await self._page(request)
        named = (hand for hand in found if not hand.config.anonymous)
        seats = (seat for hand in named for seat in hand.events[0].hand_started.seats)
        known = await names.find(self._names, {seat.player_id for seat in seats})
        texts = []
        for hand in found:
            played = played_hand(hand.table_id, hand.config, hand.events, [hand.hole_cards])
            texts.append(_WRITERS[request.format](played.renamed(known)) + "\n")
            await asyncio.sleep(0)  # Live tables come first.
        sent = pages.fitting([len(text.encode()) for text in texts])
        return pb.ExportHandsResponse(
            text="".join(texts[:sent]), hands=sent, next_page_token=pages.token_after(entries, sent)
        )

    @allow(Role.PLAYER, Role.GATEWAY, *BACK_OFFICE)
    async def GetReceipt(
        self, request: pb.GetReceiptRequest, context: Context
    ) -> pb.GetReceiptResponse:
        hand_id = pages.hand_id(request.table_id, request.hand, request.allow_tournament)
        if not await self._shared.access.admits(current_caller(), request.table_id):
            await self._require_dealt_in(hand_id)
        proof = proof_from_proto(await self._dealer.prove(*hand_id))
        entry = (await hands.find(self._db, [hand_id])).get(hand_id)
        if entry is None:
            problem = f"the log of table {request.table_id} lacks hand {request.hand}"
            raise Refusal(Reason.NOT_FOUND, problem)
        (hand,) = await self._as_seen([entry])
        if not hand.hole_cards.cards and self._shared.limits_reading(current_caller()):
            raise hidden()
        record = hand_record(hand, seal_hash(proof.seal))
        receipt = build_receipt(record, proof, public_cards(hand), viewer_of(hand))
        return pb.GetReceiptResponse(json=write_receipt(receipt).decode())

    @allow(Role.PLAYER, Role.GATEWAY, *BACK_OFFICE)
    async def GetDealerKeys(
        self, request: pb.GetDealerKeysRequest, context: Context
    ) -> pb.GetDealerKeysResponse:
        return pb.GetDealerKeysResponse(pem=await self._dealer.keys())

    @allow(Role.AUDITOR)
    async def GetHands(self, request: pb.GetHandsRequest, context: Context) -> pb.GetHandsResponse:
        self._load.admit()
        fields.check_count("ids", len(request.ids), fields.MAX_PAGE_SIZE)
        ids = [pages.hand_id(each.table_id, each.hand) for each in request.ids]
        allowed = [each for each in ids if request.include_tournaments or is_cash(each[0])]
        indexed = await hands.find(self._db, allowed)
        places = [at for at, hand_id in enumerate(ids) if hand_id in indexed]
        entries = pages.readable_at_once([indexed[ids[at]] for at in places])
        read = await hands.read_or_explain(self._db, entries)
        found = [None if isinstance(each, Refusal) else each for each in read]
        sent = pages.fitting([hand.ByteSize() if hand else 0 for hand in found])
        answered = places[sent] if sent < len(places) else len(ids)
        unreadable = [
            UnreadableHands(
                table_id=at.table_id, first_hand=at.hand, last_hand=at.hand, problem=each.message
            )
            for at, each in zip(entries, read[:sent], strict=False)
            if isinstance(each, Refusal)
        ]
        return pb.GetHandsResponse(
            hands=filter(None, found[:sent]), answered=answered, unreadable=unreadable
        )

    @allow(Role.AUDITOR)
    async def ListHandSpans(
        self, request: pb.ListHandSpansRequest, context: Context
    ) -> pb.ListHandSpansResponse:
        size = fields.check_page_size(request.page_size)
        if request.table_ids or request.HasField("after_position"):
            return await self._chosen_spans(request, size)
        rows = await hands.spans(
            self._db,
            fields.check_text("table_id", request.table_id, fields.MAX_ID_CHARS),
            *fields.check_period(request.since_ms, request.until_ms),
            fields.page_position(request.page_token) or 0,
            size,
            request.include_tournaments,
        )
        more = len(rows) == size
        return pb.ListHandSpansResponse(
            spans=[span for _, span in rows],
            next_page_token=fields.page_token(rows[-1][0]) if more else "",
        )

    async def _require_dealt_in(self, hand_id: tuple[str, int]) -> None:
        """One who is no longer a private table's guest can still prove the hands they played."""
        for entry in (await hands.find(self._db, [hand_id])).values():
            for hand in filter(None, await hands.read(self._db, [entry])):
                seats = hand.events[0].hand_started.seats
                if any(seat.player_id == current_caller().player_id for seat in seats):
                    return
        raise no_such_table(hand_id[0])

    async def _chosen_spans(
        self, request: pb.ListHandSpansRequest, size: int
    ) -> pb.ListHandSpansResponse:
        both = request.table_ids and request.HasField("after_position")
        if both or request.table_id or request.since_ms or request.until_ms:
            raise Refusal(Reason.INVALID_FIELD, "table_ids and after_position take no other filter")
        if request.table_ids:
            fields.check_count("table_ids", len(request.table_ids), fields.MAX_PAGE_SIZE)
            ids = [
                fields.check_text("table_ids", t, fields.MAX_ID_CHARS) for t in request.table_ids
            ]
            named = await spans.named(self._db, ids, request.include_tournaments)
            return pb.ListHandSpansResponse(spans=named)
        after = fields.page_position(request.page_token) or request.after_position
        found = await spans.opened_after(
            self._db, min(after, pages.MAX_NUMBER), size, request.include_tournaments
        )
        token = fields.page_token(found[-1].position) if len(found) == size else ""
        return pb.ListHandSpansResponse(spans=found, next_page_token=token)

    async def _page(
        self, request: pb.ListHandsRequest | pb.ExportHandsRequest
    ) -> tuple[list[hands.Entry], list[pb.FinishedHand]]:
        """The next entries, with one to spare if there are more, and the first of their hands."""
        which, size = pages.selection(request.filter), fields.check_page_size(request.page_size)
        entries = await hands.select(self._db, which, pages.place(request.page_token), size + 1)
        return entries, await self._as_seen(pages.readable_at_once(entries[:size]))

    async def _as_seen(self, entries: Sequence[hands.Entry]) -> list[pb.FinishedHand]:
        read = await hands.read(self._db, entries)
        if None in read:
            raise hands.damaged(entries[read.index(None)])
        found, player_id = list(filter(None, read)), current_caller().player_id or ""
        seated = await aliases.players_in(self._db, found if player_id else ())
        own = [
            (hand, name)
            for hand, players in zip(found, seated, strict=False)
            for name, its_player in players.items()
            if its_player == player_id
        ]
        asked = (self._deals.past_hole_cards(hand.table_id, hand.hand, name) for hand, name in own)
        for (hand, _), cards in zip(own, await asyncio.gather(*asked), strict=True):
            hand.hole_cards.CopyFrom(cards)
        return found
