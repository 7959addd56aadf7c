"""Nonsense in every field of every RPC is taken or refused, and is never the server's fault."""

import random
import re

import grpc
from google.protobuf.descriptor import FieldDescriptor as Field

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import page_token
from greekholdem.runtime.rpc.channels import bearer
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.v1 import errors_pb2
from greekholdem.v1.game_pb2 import MOVE_FOLD
from tests.e2e.guard.scene import choose, fresh_scenes, plausible
from tests.e2e.guard.test_guard_access import documented
from tests.support.room import new_id

SEED = 10
MIXTURES = 8  # for each kind of request, with nonsense in several fields at once

_TEXT = ["", " ", "a\0b", "'%s\\{0}/../:", "\U0001f0a1\u202e" * 60, "x" * 5000, "0" * 32]
_NONSENSE = {
    Field.TYPE_STRING: _TEXT,
    Field.TYPE_BYTES: [b"", b"\xff", b"\xff" * 32, bytes(5000)],
    Field.TYPE_BOOL: [True],
    Field.TYPE_ENUM: [0, -1, 2, 2**31 - 1],
    Field.TYPE_UINT32: [0, 11, 2**31 - 1, 2**32 - 1],
    Field.TYPE_UINT64: [0, 2**31, 2**63 - 1, 2**64 - 1],
    Field.TYPE_INT64: [0, -1, 10**15, 2**63 - 1, -(2**63)],
}
# Well-formed, and so read further than any other text.
_BY_NAME = {
    "page_token": [page_token(0), page_token(2**63 - 1), "f" * 24, "_" * 16 + "YQ==", "f39_" * 8],
    "date": ["0001-01-01", "9999-12-31", "2023-02-29"],
    "time_zone": ["Europe", "Pacific/Kiritimati", "/UTC", "tzdata.zi"],
    "type_url": ["/greekholdem.v1.ActRequest", "/greekholdem.v1.CloseTableRequest"],
    "currency": ["ZZZZZZZZ"],
}
# A decision that fails drops its table, which a caller sees as UNAVAILABLE. So does UNKNOWN.
_OUR_FAULT = (Reason.INTERNAL, Reason.UNAVAILABLE)
# Once one of these is taken, the next would be refused before its fields were read.
_ENDS_THE_SCENE = re.compile(
    r"\.(CloseTable|CancelTournament|VoidHand|Sit|Act|Leave)$", re.IGNORECASE
)
_ABOUT_THE_PAST = re.compile(r"^HistoryService|\.(GetTimeline|Prove|ShowCards|show_cards)$")
_FOR_NEWCOMERS = re.compile(r"\.(Sit|Wait|QuickSeat)$", re.IGNORECASE)


def leaves(descriptor, path=()):
    for field in descriptor.fields:
        if field.message_type:
            yield from leaves(field.message_type, (*path, field))
        else:
            yield (*path, field)


def values(path):
    return _NONSENSE[path[-1].type] + _BY_NAME.get(path[-1].name, [])


def reach(message, path, scene):
    for field in path:
        if not field.is_repeated and not message.HasField(field.name):
            choose(message, field, scene)
        message = getattr(message, field.name)
        if field.is_repeated:
            message = message[0]
    return message


def spoil(request, path, value, scene):
    if (pair := path[-1].containing_type).GetOptions().map_entry:
        entry = {each.name: "gold" if each.type == each.TYPE_STRING else 1 for each in pair.fields}
        entry[path[-1].name] = value
        getattr(reach(request, path[:-2], scene), path[-2].name)[entry["key"]] = entry["value"]
        return
    holder, field = reach(request, path[:-1], scene), path[-1]
    if field.is_repeated:
        getattr(holder, field.name).extend([value, value])
    else:
        setattr(holder, field.name, value)


def kinds(rpc):
    """Each kind of request, or of item in a batch, with the way to it and its fields."""
    paths = list(leaves(rpc.method.input_type))
    if rpc.name not in ("TableService.Play", "DealerService.Deal", "LedgerService.Settle"):
        yield rpc.name, (), paths
        return
    (items,) = rpc.method.input_type.fields
    shared = [path for path in paths if len(path) == 2]
    for kind in items.message_type.oneofs[0].fields:
        yield f"{rpc.name}.{kind.name}", (items, kind), shared + [p for p in paths if p[1] is kind]


def errors_in(message):
    if isinstance(message, errors_pb2.Error):
        yield Refusal.from_error(message)
    for field, value in message.ListFields():
        if field.message_type and not field.message_type.GetOptions().map_entry:
            for inner in value if field.is_repeated else [value]:
                yield from errors_in(inner)


async def refusals_of(rpc, request, metadata):
    try:
        response = await rpc.send(request, metadata)
    except grpc.aio.AioRpcError as error:
        return [refusal_from(error)]
    return list(errors_in(response)) if response else []


def is_fault(refusal):
    if "not been upgraded" in refusal.message:  # A relayed type may be a newer node's.
        return False
    # A rate limit would leave the nonsense unread.
    return refusal.reason in _OUR_FAULT or "slow down" in refusal.message


async def pester(room, scenes, rpc, kind, way, paths, role):
    """Yields the refusals that each piece of nonsense gets."""
    rng = random.Random(f"{SEED} {kind}")
    cases = [[], *([(path, value)] for path in paths for value in values(path))]
    for _ in range(MIXTURES if len(paths) > 1 else 0):
        chosen = rng.sample(paths, rng.randint(2, min(4, len(paths))))
        cases.append([(path, rng.choice(values(path))) for path in chosen])
    scene = None
    for case in cases:
        if scene is None:
            scene = await anext(scenes)
            if _FOR_NEWCOMERS.search(kind):
                scene.player = await room.player()
            if kind.startswith("TournamentService"):
                await scene.open_tournament(room)
            if _ABOUT_THE_PAST.search(kind):
                await scene.table.act(MOVE_FOLD)
            metadata = scene.player.metadata if role == Role.PLAYER else room.as_role(role)
        request = plausible(rpc.request(), scene)
        reach(request, way, scene)
        for path, value in case:
            spoil(request, path, value, scene)
        refusals = await refusals_of(rpc, request, metadata)
        yield [(path[-1].name, repr(value)[:30]) for path, value in case], refusals
        if not refusals and _ENDS_THE_SCENE.search(kind):
            scene = None


async def test_nonsense_in_any_field_is_never_the_servers_fault(abused, room, rpcs):
    faults, grants, admin = [], documented(), bearer(room.token(Role.ADMIN))
    restart, scenes = rpcs["RoomService.RestartSite"], fresh_scenes(room)
    for name, rpc in rpcs.items():
        player, others = grants[name]
        roles = [Role.PLAYER] if player else []
        if others and player in ("", "Their own"):
            roles.append(min(others))
        for role in roles:
            for kind, way, paths in kinds(rpc):
                async for case, refusals in pester(room, scenes, rpc, kind, way, paths, role):
                    faults += [
                        f"{kind} as {role} with {case}: {refusal}"
                        for refusal in refusals
                        if is_fault(refusal)
                    ]
        if name == "RoomService.StopSite":
            await restart.send(restart.request(request_id=new_id(), reason="a test"), admin)
    assert not faults, "\n".join(faults)
    logs = list(abused.data_dir.glob("logs/*"))
    assert logs
    assert not [log.name for log in logs if "Traceback" in log.read_text()]
