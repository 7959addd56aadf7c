"""A `RoutedStream`'s watches, which move from node to node with no gap and no repeat.

Every watch begins at home, and only home can end it. A hint starts a copy of it at another node,
which takes over once it has begun. Until then the old copy runs, so a wrong or dead address holds
nothing up. Events that both copies bring are passed on once.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from greekholdem.client.connection.routes import Route, Routes
from greekholdem.v1 import table_pb2 as pb
from greekholdem.v1.errors_pb2 import Error


@dataclass(eq=False, slots=True)
class _Watch:
    id: int  # the client's
    player_id: str
    table_id: str
    next_seq: int  # 0 until the state has come
    share_updates: bool
    allow_tournament: bool
    begun: bool = False
    serving: "_Copy" = field(init=False)
    trial: "_Copy | None" = None

    def rest(self) -> pb.SubscribeRequest:
        return pb.SubscribeRequest(
            table_id=self.table_id,
            from_seq=self.next_seq,
            share_updates=self.share_updates,
            allow_tournament=self.allow_tournament,
        )


@dataclass(eq=False, slots=True)
class _Copy:
    """A watch, as one node serves it."""

    watch: _Watch
    route: Route
    id: int = 0


class MovingWatches:
    def __init__(
        self, routes: Routes, ask_for_hints: bool, on_lost: Callable[[int, Error], None]
    ) -> None:
        """`on_lost` hears of a watch that home has refused to take back."""
        self._routes = routes
        self._home = routes.home
        self._ask_for_hints = ask_for_hints
        self._on_lost = on_lost
        self._watches: dict[int, _Watch] = {}
        self._of_player: dict[str, dict[_Watch, None]] = {}
        self._copies: dict[int, _Copy] = {}

    def __contains__(self, watch_id: int) -> bool:
        return watch_id in self._watches

    def route_of(self, player_id: str, table_id: str) -> Route:
        for watch in self._of_player.get(player_id, ()):
            if watch.table_id == table_id:
                return watch.serving.route
        return self._home

    def request_to_resume(self, watch_id: int) -> pb.SubscribeRequest:
        return self._watches[watch_id].rest()

    def begin(self, watch_id: int, player_id: str, request: pb.SubscribeRequest) -> None:
        options = request.share_updates, request.allow_tournament
        watch = _Watch(watch_id, player_id, request.table_id, request.from_seq, *options)
        self._watches[watch_id] = watch
        self._of_player.setdefault(player_id, {})[watch] = None
        watch.serving = self._copy(watch, self._home, client_id=watch_id)

    def end(self, watch_id: int, unwatch_at_home: bool = True) -> None:
        watch = self._watches.pop(watch_id)
        del self._of_player[watch.player_id][watch]
        if not self._of_player[watch.player_id]:
            del self._of_player[watch.player_id]
        for copy in filter(None, (watch.trial, watch.serving)):
            self._discard(copy, unwatch_at_home or copy.route is not self._home)

    def see(self, updates: list[pb.WatchUpdate]) -> list[pb.WatchUpdate]:
        """Those that are for the client. They then have the client's ids, and nothing old."""
        passed = []
        for watched in updates:
            if also := watched.also_watch_ids[:]:
                passed += self._see_shared(watched, [watched.watch_id, *also])
            elif self._see_one(watched):
                passed.append(watched)
        return passed

    def detached(self, route: Route, player_id: str) -> None:
        watches = list(self._of_player.get(player_id, ()))
        if route is self._home:
            for watch in watches:
                if watch.begun:  # Any other was asked for since, and home will answer it.
                    self.end(watch.id, unwatch_at_home=False)
            return
        for copy in [each for watch in watches for each in (watch.trial, watch.serving)]:
            if copy and copy.route is route:
                self._lose(copy)

    def failed(self, route: Route) -> None:
        for copy in [each for each in self._copies.values() if each.route is route]:
            self._lose(copy, still_served=False)

    def _see_shared(self, watched: pb.WatchUpdate, copy_ids: list[int]) -> list[pb.WatchUpdate]:
        """It stays shared among the watches to which all of it is new."""
        events = watched.update.events
        first_seq, count = events[0].seq, len(events)
        passed, sharing = [], []
        for copy_id in copy_ids:
            if (copy := self._copies.get(copy_id)) and copy.watch.next_seq == first_seq:
                copy.watch.next_seq += count
                sharing.append(copy.watch.id)
            elif self._see_one(own := pb.WatchUpdate(watch_id=copy_id, update=watched.update)):
                passed.append(own)
        if sharing:
            watched.watch_id, watched.also_watch_ids[:] = sharing[0], sharing[1:]
            passed.append(watched)
        return passed

    def _see_one(self, watched: pb.WatchUpdate) -> bool:
        if (copy := self._copies.get(watched.watch_id)) is None:
            return False
        watch = copy.watch
        watched.watch_id = watch.id
        if address := watched.owner_address:
            self._try(watch, address)
            return False
        is_new = watched.HasField("update") and _advance(watch, watched.update)
        if watched.HasField("ended"):
            self._lose(copy, still_served=False)
            if copy.route is self._home:
                return True
            watched.ClearField("ended")
        return is_new

    def _try(self, watch: _Watch, address: str) -> None:
        if watch.trial and watch.trial.route.address == address:
            return
        if watch.trial:
            self._lose(watch.trial)
        is_elsewhere = address != watch.serving.route.address
        if is_elsewhere and watch.next_seq and (route := self._routes.to(address)):
            watch.trial = self._copy(watch, route)

    def _copy(self, watch: _Watch, route: Route, client_id: int | None = None) -> _Copy:
        copy = _Copy(watch, route)
        command = pb.Command(player_id=watch.player_id, watch=watch.rest())
        command.watch.locate_owner = self._ask_for_hints
        self._routes.use(route, watch.player_id)
        copy.id = route.ask(command, partial(self._answered, copy), client_id)
        self._copies[copy.id] = copy
        return copy

    def _answered(self, copy: _Copy, reply: pb.Reply) -> None:
        watch = copy.watch
        if copy.id not in self._copies:
            return
        if reply.HasField("error"):
            if watch.begun and copy.route is self._home:
                self._on_lost(watch.id, reply.error)
            self._lose(copy, still_served=False)
        elif copy is watch.trial:
            self._discard(watch.serving)
            watch.serving, watch.trial = copy, None
        else:
            watch.begun = True

    def _lose(self, copy: _Copy, still_served: bool = True) -> None:
        watch = copy.watch
        self._discard(copy, still_served)
        if copy is watch.trial:
            watch.trial = None
        elif copy.route is self._home:
            self.end(watch.id)
        else:
            watch.serving = self._copy(watch, self._home)

    def _discard(self, copy: _Copy, still_served: bool = True) -> None:
        if self._copies.pop(copy.id, None):
            if still_served:
                copy.route.ask(pb.Command(unwatch=pb.Unwatch(watch_id=copy.id)))
            self._routes.stop_using(copy.route, copy.watch.player_id)


def _advance(watch: _Watch, update: pb.TableUpdate) -> bool:
    """Takes out what the watch's other copy has brought already. False if nothing is left."""
    if not watch.next_seq and update.HasField("state"):
        watch.next_seq = update.state.seq + 1
    if not (events := update.events):
        return True
    first_seq, count = events[0].seq, len(events)
    if (repeated := watch.next_seq - first_seq) >= count:
        return False
    if repeated > 0:
        del events[:repeated]
        starting = {event.hand_started.hand for event in events}
        for at in reversed(range(len(update.hole_cards))):
            if update.hole_cards[at].hand not in starting:
                del update.hole_cards[at]
    watch.next_seq = first_seq + count
    return True
