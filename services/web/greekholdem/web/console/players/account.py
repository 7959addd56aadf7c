"""Forms for a player's notes, name, tokens, balance and data."""

from collections.abc import Mapping
from typing import Any

from starlette.responses import Response

from greekholdem.client.back_office.player_data import PlayerData
from greekholdem.client.history import History
from greekholdem.money import money
from greekholdem.v1 import names_pb2, notes_pb2, room_pb2, wallet_pb2
from greekholdem.v1.history_pb2_grpc import HistoryServiceStub
from greekholdem.v1.names_pb2_grpc import NameServiceStub
from greekholdem.v1.notes_pb2_grpc import NoteServiceStub
from greekholdem.v1.room_pb2_grpc import RoomServiceStub
from greekholdem.v1.wallet_pb2_grpc import WalletServiceStub
from greekholdem.web.console import roles
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.forms.actions import Change, Reasoned, Review
from greekholdem.web.console.forms.fields import Amount, Currency, Paragraph, Text
from greekholdem.web.console.listings import download
from greekholdem.web.console.players.frame import OnPlayer, player_of


class AddNote(OnPlayer):
    verb, words, roles = "note", "Add a note", roles.SUPPORT_AND_FINANCE | roles.RISK_ALONE
    about = "All staff can read it, and it is in an export of their data. It cannot be changed."
    text = Paragraph("Note", required=True, render_kw={"maxlength": 2000})

    async def run(self) -> str:
        note = notes_pb2.AddNoteRequest(
            request_id=self.request_id, player_id=self.player_id, text=self.text.value
        )
        await self.context.call(NoteServiceStub(self.context.api.tables).AddNote, note)
        return "The note is saved."


class Rename(OnPlayer, Reasoned):
    verb, words = "name", "Change their name"
    about = "Keep names out of the reason: the staff log cannot be erased."
    name = Text("Name", "Leave it empty to erase it.")

    async def start(self) -> Mapping[str, Any]:
        name = (await self.context.names([self.player_id]))[self.player_id]
        return {"name": None if name == self.player_id else name}

    async def run(self) -> str:
        stub, fields = (
            NameServiceStub(self.context.api.tables),
            {"player_id": self.player_id, **self.signed},
        )
        if name := self.name.value:
            await self.context.call(stub.SetName, names_pb2.SetNameRequest(name=name, **fields))
            return "Their name is saved."
        await self.context.call(stub.EraseName, names_pb2.EraseNameRequest(**fields))
        return "They have no name."


class EndTokens(OnPlayer, Reasoned):
    verb, words = "end-tokens", "Revoke their tokens"
    about = (
        "Every token that they hold ends, on every device. They keep their seats, and can sign in"
        " again: if the account was stolen, suspend and freeze it too."
    )

    async def run(self) -> str:
        request = room_pb2.RevokeTokensRequest(subject=self.player_id, **self.signed)
        await self.context.call(RoomServiceStub(self.context.api.tables).RevokeTokens, request)
        return "They are signed out everywhere."


class Propose(OnPlayer, Reasoned):
    verb, words, roles = "adjust", "Propose an adjustment", roles.SUPPORT_AND_FINANCE
    about = "No money moves until another person, from finance or an admin, approves it."
    currency = Currency("Currency", required=True)
    amount = Amount(
        "Amount", "Put a minus before it to take money away.", required=True, signed=True
    )

    async def start(self) -> Mapping[str, Any]:
        return {"currency": await self.usual_currency()}

    async def review(self) -> Review:
        amount, currency = self.amount.value, self.currency.value
        held = {b.currency: b.available for b in await self.context.wallet.balances(self.player_id)}
        note = f"They have no account in {currency}. Check the id and the currency."
        if currency in held:
            now, then = (money(held[currency] + more, currency) for more in (0, amount))
            note = f"They have {now} available, which would become {then}."
        label = "They are given" if amount > 0 else "They pay"
        return Review([Change(label, None, money(abs(amount), currency))], [note])

    async def run(self) -> str:
        await self.context.wallet.accounting.propose_adjustment(
            self.player_id,
            self.currency.value,
            self.amount.value,
            self.reason.value,
            key=self.request_id,
        )
        return "The adjustment waits for another person's approval."


class Register(OnPlayer):
    verb, words = "register", "Register this id"
    about = "A wallet that takes registered players only will then accept their deposits."

    async def run(self) -> str:
        request = wallet_pb2.RegisterPlayerRequest(player_id=self.player_id)
        await self.context.call(WalletServiceStub(self.context.api.wallets).RegisterPlayer, request)
        return "They are registered."


class Erase(OnPlayer, Reasoned):
    verb, words, danger, roles = "erase", "Erase their data", True, roles.ADMINS
    about = (
        "It is refused while they have money here, a debt, a freeze or an unfinished tournament."
    )

    async def review(self) -> Review:
        gone = "their name, notes, chat, connections, and what the search for cheats has counted"
        kept = "the ledger, hands, bars, limits, links, cases and the staff log, under their id"
        changes = [Change("Deleted", None, gone), Change("Kept", None, kept)]
        return Review(changes, ["This cannot be undone."])

    async def run(self) -> str:
        await _data(self.context).erase(self.player_id, self.reason.value)
        return "Their data is erased, and they are signed out."


async def export(context: StaffContext) -> Response:
    player_id = player_of(context)
    lines = (f"{line}\n" async for line in _data(context).export_lines(player_id))
    return await download(lines, f"player {player_id}.jsonl", "application/jsonl")


def _data(context: StaffContext) -> PlayerData:
    history = History(HistoryServiceStub(context.api.tables), context.caller)
    return PlayerData(context.api.tables, lambda: context.api.wallets, history, context.caller)
