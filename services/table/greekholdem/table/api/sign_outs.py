"""`SignOutService`."""

import time
from hashlib import sha256

from greekholdem.frontend.v1 import sign_outs_pb2 as pb
from greekholdem.frontend.v1.sign_outs_pb2_grpc import SignOutServiceServicer
from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import BACK_OFFICE, Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.interceptor import Context, allow, bearer_token, current_caller
from greekholdem.table.adapters.postgres import sign_outs
from greekholdem.table.adapters.postgres.database import Database

REFRESH_TOKEN_MARKED_S = 12 * 3600
LONGEST_MARK_S = 3660 * 86_400  # A token's expiry may be past any date that can be stored.
HASH_BYTES = sha256().digest_size


class SignOuts(SignOutServiceServicer):
    def __init__(self, db: Database) -> None:
        self._db = db

    @allow(Role.PLAYER, *BACK_OFFICE)
    async def SetSignedOut(
        self, request: pb.SetSignedOutRequest, context: Context
    ) -> pb.SetSignedOutResponse:
        token_hash, refresh_hash = (
            sha256(bearer_token(context).encode()),
            request.refresh_token_hash,
        )
        if len(refresh_hash) not in (0, HASH_BYTES):
            raise Refusal(Reason.INVALID_FIELD, f"refresh_token_hash must be {HASH_BYTES} bytes")
        if request.signed_out:
            now_s = time.time()  # Tokens go by the wall clock, and not the game's.
            until_s = min(current_caller().expires_at_s, now_s + LONGEST_MARK_S)
            until_s = max(until_s, now_s + REFRESH_TOKEN_MARKED_S if refresh_hash else 0)
            await sign_outs.add(self._db, token_hash.digest(), refresh_hash, until_s)
        else:
            await sign_outs.remove(self._db, token_hash.digest())
        return pb.SetSignedOutResponse()

    @allow(Role.PLAYER, *BACK_OFFICE)
    async def FindSignOuts(
        self, request: pb.FindSignOutsRequest, context: Context
    ) -> pb.FindSignOutsResponse:
        fields.check_count("token_hashes", len(request.token_hashes), fields.MAX_PAGE_SIZE)
        hashes = [each for each in request.token_hashes if len(each) == HASH_BYTES]
        return pb.FindSignOutsResponse(token_hashes=await sign_outs.among(self._db, hashes))
