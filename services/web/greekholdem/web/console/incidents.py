"""What waits for a person: halted tables and suspicions of chip dumping."""

import asyncio
from urllib.parse import quote

from starlette.responses import RedirectResponse, Response

from greekholdem.runtime.errors import Refusal
from greekholdem.v1 import oversight_pb2 as pb
from greekholdem.v1.oversight_pb2_grpc import OversightServiceStub
from greekholdem.web.console.context import PAGE_SIZE, SLOW_CALL_TIMEOUT_S, StaffContext, or_refusal

_VERDICTS = {"confirm": pb.FLAG_VERDICT_CONFIRMED, "dismiss": pb.FLAG_VERDICT_DISMISSED}


async def incidents(desk: StaffContext) -> Response:
    stub = OversightServiceStub(desk.api.tables)
    halted = pb.ListHaltsRequest(page_size=PAGE_SIZE, page_token=desk.asked("halts"))
    flagged = pb.ListFlagsRequest(
        include_judged=bool(desk.asked("all")), page_size=PAGE_SIZE, page_token=desk.asked("flags")
    )
    halts, flags = await asyncio.gather(
        or_refusal(desk.call(stub.ListHalts, halted)),
        or_refusal(desk.call(stub.ListFlags, flagged)),
    )
    listed = [] if isinstance(flags, Refusal) else flags.flags
    names = await desk.names(each for flag in listed for each in (flag.giver_id, flag.taker_id))
    confirmed = pb.FLAG_VERDICT_CONFIRMED
    return desk.page("incidents", halts=halts, flags=flags, names=names, confirmed=confirmed)


async def inspect(desk: StaffContext) -> Response:
    request = pb.InspectTableRequest(table_id=desk.request.path_params["table_id"])
    method = OversightServiceStub(desk.api.tables).InspectTable
    found = await desk.call(method, request, SLOW_CALL_TIMEOUT_S)
    return desk.page("halt", table_id=request.table_id, found=found)


async def fix(desk: StaffContext) -> Response:
    order = await desk.order("retry", "repair", "pay-out")
    stub = OversightServiceStub(desk.api.tables)
    table_id = desk.request.path_params["table_id"]
    fields = {"request_id": order.request_id, "table_id": table_id, "reason": order.reason}
    if order.verb == "retry":
        await desk.call(stub.RetryTable, pb.RetryTableRequest(**fields))
    elif order.verb == "pay-out":
        await desk.call(stub.PayOutTable, pb.PayOutTableRequest(**fields), SLOW_CALL_TIMEOUT_S)
    else:
        await desk.call(stub.RepairTable, pb.RepairTableRequest(**fields), SLOW_CALL_TIMEOUT_S)
    return RedirectResponse(f"/console/incidents/halts/{quote(table_id)}", 303)


async def judge(desk: StaffContext) -> Response:
    order = await desk.order(*_VERDICTS)
    verdict = pb.JudgeFlagRequest(
        request_id=order.request_id,
        flag_id=desk.number_in_path("flag_id"),
        verdict=_VERDICTS[order.verb],
        reason=order.reason,
    )
    await desk.call(OversightServiceStub(desk.api.tables).JudgeFlag, verdict)
    return RedirectResponse("/console/incidents?all=1", 303)
