"""Proofs, audited attempts and checkpoints to and from protobuf."""

from collections.abc import Sequence

from greekholdem.fairness import Burn, Closing
from greekholdem.fairness.checkpoint import Checkpoint, Head
from greekholdem.fairness.proof import Attempt, BurnedSeal, Proof
from greekholdem.internal.v1.dealer_pb2 import ProveResponse
from greekholdem.v1 import audit_pb2 as pb
from greekholdem.v1 import dealing_pb2
from greekholdem.wire.seals import seal_from_proto, seal_to_proto

_CUT_STAGES = (dealing_pb2.DEAL_STAGE_CUT, dealing_pb2.DEAL_STAGE_CLOSED)


def proof_to_proto(proof: Proof) -> ProveResponse:
    burned = (Attempt(each.seal, each.burn, secrets=each.secrets) for each in proof.burned)
    return ProveResponse(
        burned=map(attempt_to_proto, burned),
        seal=seal_to_proto(proof.seal),
        nonces=proof.nonces,
        leaves=proof.leaves,
        unplayed_secret=proof.unplayed_secret,
        closing=_closing_to_proto(proof.closing),
    )


def proof_from_proto(proof: ProveResponse) -> Proof:
    return Proof(
        burned=tuple(
            BurnedSeal(seal_from_proto(each.seal), _burn_from_proto(each.burn), tuple(each.secrets))
            for each in proof.burned
        ),
        seal=seal_from_proto(proof.seal),
        nonces=tuple(proof.nonces),
        leaves=tuple(proof.leaves),
        unplayed_secret=proof.unplayed_secret,
        closing=_closing_from_proto(proof.closing),
    )


def attempt_to_proto(attempt: Attempt) -> pb.Attempt:
    return pb.Attempt(
        seal=seal_to_proto(attempt.seal),
        stage=_stage(attempt),
        burn=_burn_to_proto(attempt.burn) if attempt.burn else None,
        nonces=attempt.nonces,
        closing=_closing_to_proto(attempt.closing) if attempt.closing else None,
        secrets=attempt.secrets,
        changed_at_ms=attempt.changed_at_ms or 0,
    )


def attempt_from_proto(attempt: pb.Attempt) -> Attempt:
    return Attempt(
        seal=seal_from_proto(attempt.seal),
        burn=_burn_from_proto(attempt.burn) if attempt.HasField("burn") else None,
        nonces=tuple(attempt.nonces) if attempt.stage in _CUT_STAGES else None,
        closing=_closing_from_proto(attempt.closing) if attempt.HasField("closing") else None,
        secrets=tuple(attempt.secrets),
        changed_at_ms=attempt.changed_at_ms or None,
    )


def head_to_proto(head: Head) -> pb.ChainHead:
    return pb.ChainHead(
        table_id=head.table_id, hand=head.hand, attempt=head.attempt, seal_hash=head.seal_hash
    )


def checkpoint_from_proto(parts: Sequence[pb.SignCheckpointResponse]) -> Checkpoint:
    """`parts` is the whole stream."""
    heads = tuple(
        Head(head.table_id, head.hand, head.attempt, head.seal_hash)
        for part in parts
        for head in part.heads
    )
    return Checkpoint(parts[-1].time_ms, heads, parts[-1].key_id, parts[-1].signature)


def _stage(attempt: Attempt) -> dealing_pb2.DealStage.ValueType:
    if attempt.burn:
        return dealing_pb2.DEAL_STAGE_BURNED
    if attempt.nonces is None:
        return dealing_pb2.DEAL_STAGE_SEALED
    return dealing_pb2.DEAL_STAGE_CLOSED if attempt.closing else dealing_pb2.DEAL_STAGE_CUT


def _burn_to_proto(burn: Burn) -> pb.Burn:
    return pb.Burn(
        missing_seats=burn.missing_seats,
        blamed=burn.blamed,
        key_id=burn.key_id,
        signature=burn.signature,
    )


def _burn_from_proto(burn: pb.Burn) -> Burn:
    return Burn(tuple(burn.missing_seats), burn.blamed, burn.key_id, burn.signature)


def _closing_to_proto(closing: Closing) -> pb.SignedClosing:
    return pb.SignedClosing(
        record_hash=closing.record_hash,
        voided=closing.voided,
        key_id=closing.key_id,
        signature=closing.signature,
    )


def _closing_from_proto(closing: pb.SignedClosing) -> Closing:
    return Closing(closing.record_hash, closing.voided, closing.key_id, closing.signature)
