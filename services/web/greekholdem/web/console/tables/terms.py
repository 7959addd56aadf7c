"""The fields that state a cash table's terms."""

from copy import copy
from typing import Any, ClassVar

from greekholdem.engine.cards import RANKS
from greekholdem.frontend.v1 import preview_pb2
from greekholdem.frontend.v1.preview_pb2_grpc import PreviewServiceStub
from greekholdem.money import decimals, money
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import lobby_pb2
from greekholdem.web.console.forms.actions import Action
from greekholdem.web.console.forms.fields import (
    Amount,
    Choice,
    Count,
    Currency,
    Duration,
    Fields,
    Lines,
    Percent,
    Switch,
    Text,
    named,
    read_amount,
)
from greekholdem.web.console.forms.numbers import read_number, write_number

STRUCTURES = {
    "no-limit": game.STRUCTURE_NO_LIMIT,
    "pot-limit": game.STRUCTURE_POT_LIMIT,
    "limit": game.STRUCTURE_LIMIT,
    "classic": game.STRUCTURE_CLASSIC,
}
_CATEGORIES = {
    "four of a kind": game.CATEGORY_FOUR_OF_A_KIND,
    "a full house": game.CATEGORY_FULL_HOUSE,
    "a straight flush": game.CATEGORY_STRAIGHT_FLUSH,
}


class _RakeCaps(Lines):
    def read_line(self, line: str, form: Fields) -> game.RakeCap:
        if len(parts := line.split(maxsplit=1)) < 2:
            raise ValueError("give the most players, and then the cap")
        if not 2 <= (players := named("the number of players", read_number, parts[0], 0)) <= 10:
            raise ValueError("the number of players must be from 2 to 10")
        return game.RakeCap(
            max_players=players, cap=named("the cap", read_amount, parts[1], form.currency_code)
        )

    def write_line(self, item: game.RakeCap, form: Fields) -> str:
        return f"{item.max_players} {write_number(item.cap, decimals(form.currency_code))}"

    def say(self, value: Any, form: Fields) -> str:
        return "\n".join(
            f"{money(x.cap, form.currency_code)} up to {x.max_players} players" for x in value
        )


class TableTerms(Action):
    sections: ClassVar = {
        "name": "Game",
        "rake_bps": "Rake",
        "allow_posting": "Seating",
        "action_timeout_ms": "Clocks",
        "jackpot": "Bad-beat jackpot",
    }
    name = Text("Name", "Players see it.")
    currency = Currency("Currency", required=True)
    structure = Choice("Betting", STRUCTURES)
    seats = Count("Seats", "From 2 to 10.", default="6")
    small_blind = Amount("Small blind", "The big blind is twice this.", required=True)
    ante = Amount("Ante")
    min_buy_in = Amount("Least buy-in", "By default 10 big blinds.")
    max_buy_in = Amount("Most buy-in", "By default 200 big blinds.")
    rake_bps = Percent("Rake, in percent")
    rake_cap = Amount("Rake cap", "The most in one hand. Empty for no cap.")
    rake_caps = _RakeCaps(
        "Caps for few players", "One to a line: “3 1.50” caps hands of up to 3 players."
    )
    allow_posting = Switch("A newcomer may post", "Instead of waiting for the big blind.")
    quick_seat_only = Switch("Quick seat only", "Nobody can choose this table.")
    anonymous = Switch("Anonymous", "Players have an alias for each sitting.")
    action_timeout_ms = Duration("Time to act", "seconds", "By default 30.")
    time_bank_ms = Duration("Time bank", "seconds", "By default the time to act.")
    disconnect_time_ms = Duration(
        "Extra time", "seconds", "If disconnected. By default the time to act."
    )
    reveal_timeout_ms = Duration("Time to cut", "seconds", "By default 3.")
    hand_pause_ms = Duration("Pause", "seconds", "Between hands. By default 3.")
    seat_hold_ms = Duration("A seat is held", "seconds", "For the next who waits. By default 60.")
    max_absence_ms = Duration("Longest absence", "seconds", "By default 600.")
    return_window_ms = Duration(
        "Return window", "seconds", "Who returns sooner brings back their stack. By default 3600."
    )
    jackpot = Switch("Take part", "It is fed from the rake.")
    jackpot_pool = Text("Pool", "Empty for the shared one.")
    jackpot_drop_bps = Percent("Part of the rake, in percent", "By default 10.")
    jackpot_category = Choice("The loser must hold", _CATEGORIES)
    jackpot_rank = Choice(
        "Of this rank or higher", {rank.replace("T", "10"): rank for rank in RANKS}
    )
    jackpot_min_players = Count("Fewest players", "By default 4.")
    jackpot_loser_bps = Percent("Loser's share, in percent", "By default 40.")
    jackpot_winner_bps = Percent("Winner's share, in percent", "By default 20.")
    jackpot_table_bps = Percent("Others' share, in percent", "By default 20.")

    def terms_of(self, config: game.TableConfig) -> dict[str, Any]:
        has_jackpot = config.HasField("jackpot")
        jackpot = self.values_in(config.jackpot, "jackpot_") if has_jackpot else {}
        return self.values_in(config) | jackpot | {"jackpot": has_jackpot}

    def config(self, last: game.TableConfig) -> game.TableConfig:
        """What the form has no field for stays as in `last`."""
        config = copy(last)
        for name in ("big_blind", "template_id", "template_version", "jackpot"):
            config.ClearField(name)
        self.store_in(config, but="jackpot")
        if self.jackpot.value:
            config.jackpot.SetInParent()
            self.store_in(config.jackpot, "jackpot_")
        return config

    async def preview(self, put: lobby_pb2.PutTemplateRequest) -> lobby_pb2.Template:
        method = PreviewServiceStub(self.context.api.tables).PreviewTable
        return (await self.context.call(method, preview_pb2.PreviewTableRequest(put=put))).template
