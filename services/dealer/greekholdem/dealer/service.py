"""The gRPC service that table nodes and settlement call."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from greekholdem.dealer.archive import Archive
from greekholdem.dealer.dealer import Answer, Dealer, Job
from greekholdem.dealer.past_hands import PastHands
from greekholdem.dealer.steps import check_hand, closing_job, step_job
from greekholdem.internal.v1 import dealer_pb2 as pb
from greekholdem.internal.v1 import dealer_pb2_grpc
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_count, check_id
from greekholdem.runtime.rpc.interceptor import Context, allow
from greekholdem.wire.proofs import proof_to_proto

MAX_STEPS = 500
MAX_CLOSINGS = 2000

Item = TypeVar("Item")


class DealerService(dealer_pb2_grpc.DealerServiceServicer):
    def __init__(self, dealer: Dealer, past: PastHands, archive: Archive) -> None:
        self._dealer = dealer
        self._past = past
        self._archive = archive

    @allow(Role.TABLE)
    async def Deal(self, request: pb.DealRequest, context: Context) -> pb.DealResponse:
        answers = await self._dealer.run(_jobs(request.steps, step_job, MAX_STEPS))
        return pb.DealResponse(
            results=[
                pb.StepResult(error=answer.to_error()) if isinstance(answer, Refusal) else answer
                for answer in answers
            ]
        )

    @allow(Role.SETTLEMENT)
    async def Close(self, request: pb.CloseRequest, context: Context) -> pb.CloseResponse:
        refusals = await self._dealer.run(_jobs(request.closings, closing_job, MAX_CLOSINGS))
        errors = (refusal.to_error() if refusal else None for refusal in refusals)
        return pb.CloseResponse(results=[pb.ClosingResult(error=error) for error in errors])

    @allow(Role.TABLE)
    async def Prove(self, request: pb.ProveRequest, context: Context) -> pb.ProveResponse:
        return proof_to_proto(await self._past.proof(check_hand(request.table_id, request.hand)))

    @allow(Role.TABLE, Role.SETTLEMENT)
    async def ListUnclosed(
        self, request: pb.ListUnclosedRequest, context: Context
    ) -> pb.ListUnclosedResponse:
        table_id = check_id("table_id", request.table_id)
        return pb.ListUnclosedResponse(hands=await self._past.unclosed(table_id))

    @allow(Role.TABLE)
    async def Recall(self, request: pb.RecallRequest, context: Context) -> pb.RecallResponse:
        asked = pb.HoleCardsStep(player_ids=[check_id("player_id", request.player_id)])
        job = step_job(pb.Step(table_id=request.table_id, hand=request.hand, hole_cards=asked))
        dealt = job.take(await self._past.archived(job.hands[0]))
        return pb.RecallResponse(hole_cards=dealt.hole_cards)

    @allow(Role.SCANNER)
    async def OpenClosedHands(
        self, request: pb.OpenClosedHandsRequest, context: Context
    ) -> pb.OpenClosedHandsResponse:
        check_count("ids", len(request.ids), MAX_STEPS)
        hands = [check_hand(each.table_id, each.hand) for each in request.ids]
        return pb.OpenClosedHandsResponse(hole_cards=await self._past.closed_hole_cards(hands))

    @allow(Role.TABLE, Role.SETTLEMENT)
    async def PackDeals(
        self, request: pb.PackDealsRequest, context: Context
    ) -> pb.PackDealsResponse:
        await self._archive.pack(_by_table(request.last_hands))
        return pb.PackDealsResponse()

    @allow(Role.TABLE, Role.SETTLEMENT)
    async def ArchiveDeals(
        self, request: pb.ArchiveDealsRequest, context: Context
    ) -> pb.ArchiveDealsResponse:
        await self._archive.archive(request.location, _by_table(request.last_hands))
        return pb.ArchiveDealsResponse()

    @allow(Role.TABLE)
    async def ListKeys(self, request: pb.ListKeysRequest, context: Context) -> pb.ListKeysResponse:
        return pb.ListKeysResponse(pem=self._past.public_keys().to_pem())

    @allow(Role.TABLE)
    async def MakeSeatSeed(
        self, request: pb.MakeSeatSeedRequest, context: Context
    ) -> pb.MakeSeatSeedResponse:
        seed = self._dealer.seat_seed(check_id("tournament_id", request.tournament_id))
        return pb.MakeSeatSeedResponse(seat_seed=seed)


def _by_table(last_hands: Sequence[pb.LastHand]) -> dict[str, int]:
    return dict(check_hand(each.table_id, each.hand) for each in last_hands)


def _jobs(
    items: Sequence[Item], check: Callable[[Item], Job[Answer]], most: int
) -> list[Job[Answer] | Refusal]:
    if len(items) > most:
        raise Refusal(Reason.INVALID_FIELD, f"a batch holds at most {most}, not {len(items)}")
    jobs: list[Job[Answer] | Refusal] = []
    for item in items:
        try:
            jobs.append(check(item))
        except Refusal as refusal:
            jobs.append(refusal)
    return jobs
