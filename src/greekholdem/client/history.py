"""Finished hands and their receipts, for one caller."""

import asyncio
import dataclasses
import itertools
import time
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from greekholdem.client.connection.pages import paged
from greekholdem.client.connection.retries import Caller, delay_s
from greekholdem.client.play.seen import FalseReceipt, Seen
from greekholdem.fairness import PublicKeys
from greekholdem.receipts import verifier
from greekholdem.receipts.checks import Check
from greekholdem.receipts.reader import read_receipt
from greekholdem.receipts.receipt import Receipt, Witness
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1 import history_pb2 as pb
from greekholdem.wire.seals import seal_from_proto

if TYPE_CHECKING:
    from greekholdem.v1.history_pb2_grpc import HistoryServiceAsyncStub

# Keys are fetched again after this long, since one may have been marked as distrusted.
KEYS_MAX_AGE_S = 60.0


class History:
    def __init__(self, stub: "HistoryServiceAsyncStub", call: Caller) -> None:
        self._stub = stub
        self._call = call
        self._keys: PublicKeys | None = None
        self._keys_fetched_s = 0.0

    def hands(self, which: pb.HandFilter | None = None) -> AsyncIterator[pb.FinishedHand]:
        """By default, all of the caller's own cash hands, oldest first."""
        request = pb.ListHandsRequest(filter=which)
        return paged(self._call, self._stub.ListHands, request, lambda page: page.hands)

    async def export(
        self, which: pb.HandFilter | None = None, *, as_text: bool = False
    ) -> AsyncIterator[str]:
        """The same hands as the pieces of one `.phhs` file, or of a text for people."""
        form = pb.HAND_FORMAT_TEXT if as_text else pb.HAND_FORMAT_PHH
        request = pb.ExportHandsRequest(filter=which, format=form)
        while True:
            page = await self._call(self._stub.ExportHands, request)
            if page.text:
                yield page.text
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    async def receipt(self, table_id: str, hand: int, seen: Seen | None = None) -> Receipt:
        """Waits until the hand is settled. It gets the witnesses in `seen`, and must match it."""
        seen = seen or Seen()
        witnesses = tuple(Witness(seal_from_proto(w.seal), w.nonce) for w in seen.witnesses)
        request = pb.GetReceiptRequest(table_id=table_id, hand=hand, allow_tournament=True)
        text = await self._once_closed(request)
        # Any witness that came with it is dropped: only our own prove anything.
        receipt = dataclasses.replace(read_receipt(text.encode()), witnesses=witnesses)
        if (receipt.record.table_id, receipt.record.hand) != (table_id, hand):
            raise FalseReceipt(Check.RECORD, "the receipt is of another hand", receipt)
        seen.check(receipt)
        return receipt

    async def dealer_keys(self) -> PublicKeys:
        response = await self._call(self._stub.GetDealerKeys, pb.GetDealerKeysRequest())
        return PublicKeys.from_pem(response.pem)

    async def verify(
        self, receipt: Receipt, keys: PublicKeys | None = None, *, held_since_ms: int | None = None
    ) -> verifier.Verdict:
        """Raises `CheckFailed`. Without `keys`, it trusts those that the house gives out.

        A distrusted key passes only if you got the receipt, at `held_since_ms`, before the mark.
        """
        return verifier.verify(receipt, keys or await self._keys_for(receipt), held_since_ms)

    async def _keys_for(self, receipt: Receipt) -> PublicKeys:
        keys, now_s = self._keys, time.monotonic()
        if (
            keys is None
            or now_s - self._keys_fetched_s >= KEYS_MAX_AGE_S
            or not all(name in keys for name in receipt.proof.key_ids)
        ):
            keys = await self.dealer_keys()
            self._keys, self._keys_fetched_s = keys, now_s
        return keys

    async def _once_closed(self, request: pb.GetReceiptRequest) -> str:
        give_up_at_s = time.monotonic() + self._call.patience_s
        tries = itertools.count()
        while True:
            try:
                return (await self._call(self._stub.GetReceipt, request)).json
            except Refusal as refusal:
                if refusal.reason is not Reason.DEAL_CONFLICT or time.monotonic() >= give_up_at_s:
                    raise
            await asyncio.sleep(delay_s(next(tries)))
