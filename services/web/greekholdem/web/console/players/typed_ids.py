"""For a form in which staff type players' ids. The services take any text as an id."""

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.web.console import roles
from greekholdem.web.console.forms.actions import Change, Reasoned, Review
from greekholdem.web.console.forms.fields import Lines, Switch

MAX_IDS = 100


class OnTypedIds(Reasoned):
    player_ids = Lines("Players", "One id to a line. A player's page gives theirs.", required=True)
    unknown = Switch("Some have no account yet", "Otherwise such an id is taken for a mistake.")

    async def review(self) -> Review:
        if len(self.player_ids.value) > MAX_IDS:
            raise Refusal(Reason.INVALID_FIELD, f"player_ids has more than {MAX_IDS} lines")
        names = await self.context.names(self.player_ids.value)
        if self.context.may(roles.STAFF) and not self.unknown.value:
            for player_id in names:
                if not await self.context.wallet.balances(player_id):
                    self.player_ids.errors = [
                        f"No account has the id “{player_id}”. Give ids, not names"
                    ]
                    raise Refusal(Reason.NOT_FOUND, "nothing was done")
        return Review(
            [
                Change(f"Player {at}", None, f"{name} ({each})" if name != each else each)
                for at, (each, name) in enumerate(names.items(), 1)
            ]
        )
