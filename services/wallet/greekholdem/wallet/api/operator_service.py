"""`OperatorService`: calls to operators and webhooks, as staff see them."""

import json
from collections.abc import Callable
from dataclasses import asdict

from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import BACK_OFFICE, Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.room_ids import HOUSE
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.v1 import operator_pb2 as pb
from greekholdem.v1.operator_pb2_grpc import OperatorServiceServicer
from greekholdem.wallet.api.callers import ACCOUNTING_ROLES, log_staff_action
from greekholdem.wallet.ledger import days
from greekholdem.wallet.ledger.calls import CallType, State
from greekholdem.wallet.ledger.operators import Operators
from greekholdem.wallet.ledger.postings import AuditEntry
from greekholdem.wallet.store.calls import Filter, PostgresCalls, Stored
from greekholdem.wallet.store.operators import OperatorStore
from greekholdem.wallet.store.pools import Pools


class OperatorService(OperatorServiceServicer):
    def __init__(
        self, pools: Pools, operators: Callable[[], Operators], on_due: Callable[[], None]
    ) -> None:
        self._calls, self._store = PostgresCalls(pools.reports), OperatorStore(pools.reports)
        self._operators = operators
        self._on_due = on_due

    @allow(*BACK_OFFICE)
    async def ListOperators(
        self, request: pb.ListOperatorsRequest, context: Context
    ) -> pb.ListOperatorsResponse:
        operators, response = self._operators(), pb.ListOperatorsResponse()
        for name, backlog in (await self._store.backlogs({HOUSE, *operators.names})).items():
            positions = [pb.OperatorPosition(**each._asdict()) for each in backlog.positions]
            response.operators.add(
                name=name,
                has_wallet=name in operators.with_wallet,
                has_webhooks=name in operators.with_webhooks,
                **asdict(backlog) | {"positions": positions},
            )
        return response

    @allow(*BACK_OFFICE)
    async def ListOperatorCalls(
        self, request: pb.ListOperatorCallsRequest, context: Context
    ) -> pb.ListOperatorCallsResponse:
        wanted = Filter(
            request.operator and self._known(request.operator),
            fields.check_text("player_id", request.player_id, fields.MAX_ID_CHARS),
            request.webhooks,
            request.undelivered_only,
            _ids(request),
        )
        size = fields.check_page_size(request.page_size)
        start = fields.page_position(request.page_token)
        log_staff_action("read_operator_calls", player_id=wanted.player_id)
        found = await self._calls.page(wanted, start, size + 1)
        return pb.ListOperatorCallsResponse(
            calls=map(self._write_call, found[:size]), next_page_token=_next_page(found, size)
        )

    @allow(Role.SUPPORT, Role.FINANCE, Role.ADMIN)
    async def ResendOperatorCalls(
        self, request: pb.ResendOperatorCallsRequest, context: Context
    ) -> pb.ResendOperatorCallsResponse:
        ids, operator = _ids(request), request.operator and self._known(request.operator)
        if bool(ids) == bool(operator):
            raise Refusal(Reason.INVALID_FIELD, "give either transaction_ids or operator")
        reason, by = fields.check_reason(request.reason), current_caller().subject
        logged = AuditEntry(by, "ResendOperatorCalls", operator, reason, ", ".join(ids))
        due = await self._calls.resend(ids, operator, logged)
        self._on_due()
        return pb.ResendOperatorCallsResponse(count=due)

    @allow(*ACCOUNTING_ROLES)
    async def GetOperatorStatement(
        self, request: pb.GetOperatorStatementRequest, context: Context
    ) -> pb.GetOperatorStatementResponse:
        operator, size = self._known(request.operator), fields.check_page_size(request.page_size)
        start_ms, end_ms = days.range_ms(
            request.first_day, request.last_day, request.time_zone or "UTC"
        )
        start = fields.page_position(request.page_token)
        log_staff_action("read_operator_statement", operator=operator, first=request.first_day)
        found = await self._calls.statement(operator, start_ms, end_ms, start, size + 1)
        return pb.GetOperatorStatementResponse(
            calls=map(self._write_call, found[:size]),
            next_page_token=_next_page(found, size),
            start_ms=start_ms,
            end_ms=end_ms,
        )

    @allow(Role.FINANCE)
    async def SetCreditHold(
        self, request: pb.SetCreditHoldRequest, context: Context
    ) -> pb.SetCreditHoldResponse:
        operator, reason = self._known(request.operator), fields.check_reason(request.reason)
        details = "held" if request.held else "released"
        logged = AuditEntry(current_caller().subject, "SetCreditHold", operator, reason, details)
        await self._store.set_hold(operator, request.held, logged)
        self._on_due()
        return pb.SetCreditHoldResponse()

    def _known(self, operator: str) -> str:
        if operator not in (known := {HOUSE, *self._operators().names}):
            problem = f"no operator has that name; this room has {', '.join(sorted(known))}"
            raise Refusal(Reason.NOT_FOUND, problem)
        return operator

    def _write_call(self, stored: Stored) -> pb.OperatorCall:
        call = stored.call
        sent = {} if call.type is CallType.WEBHOOK else json.loads(call.body)
        return pb.OperatorCall(
            transaction_id=call.transaction_id,
            operator=call.operator,
            type=pb.CallType.Value(f"CALL_TYPE_{call.type.name}"),
            state=pb.CallState.Value(f"CALL_STATE_{stored.state.name}"),
            player_id=self._operators().split(call.player_id)[1],
            currency=call.currency,
            amount=call.amount,
            kind=call.kind,
            reference=sent.get("reference", ""),
            debit_id=sent.get("debit_id", ""),
            created_at_ms=stored.created_ms,
            ended_at_ms=stored.ended_ms,
            tries=stored.tries,
            last_answer=stored.last_answer,
            next_try_at_ms=stored.next_try_ms if stored.state is State.PENDING else 0,
            body=call.body,
        )


def _ids(request: pb.ListOperatorCallsRequest | pb.ResendOperatorCallsRequest) -> list[str]:
    fields.check_count("transaction_ids", len(request.transaction_ids), fields.MAX_PAGE_SIZE)
    return [fields.check_id("transaction_ids", each) for each in request.transaction_ids]


def _next_page(found: list[Stored], size: int) -> str:
    return fields.page_token(found[size].position) if len(found) > size else ""
