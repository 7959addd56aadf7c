"""The room's list of tokens that have signed out."""

from hashlib import sha256

from greekholdem.frontend.v1.sign_outs_pb2 import FindSignOutsRequest, SetSignedOutRequest
from greekholdem.frontend.v1.sign_outs_pb2_grpc import SignOutServiceStub


async def test_a_caller_marks_only_their_own_token_and_expired_marks_are_swept(room, admin):
    stub, (ann, bob) = SignOutServiceStub(admin._channels[0]), [await room.player() for _ in "ab"]
    anns, bobs, refresh = (sha256(text.encode()).digest() for text in (ann.token, bob.token, "r"))

    async def mark(player, **fields):
        await stub.SetSignedOut(SetSignedOutRequest(**fields), metadata=player.metadata)
        asked = FindSignOutsRequest(token_hashes=[anns, bobs, refresh])
        return set((await stub.FindSignOuts(asked, metadata=bob.metadata)).token_hashes)

    assert await mark(ann, signed_out=True, refresh_token_hash=refresh) == {anns, refresh}
    assert await mark(bob, signed_out=False) == {anns, refresh}
    assert await mark(bob, signed_out=True) == {anns, refresh, bobs}
    assert await mark(bob, signed_out=False) == {anns, refresh}
    async with room.database("table") as db:
        await db.execute("UPDATE sign_outs SET expires_at = now() - interval '1 s'")
    assert await mark(bob, signed_out=True) == {bobs}
