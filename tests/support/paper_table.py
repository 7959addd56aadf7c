"""A table's pure rules, driven by seeded players and a dealer made of a shuffled list."""

import random

from greekholdem import engine, fairness
from greekholdem.internal.v1 import dealer_pb2
from greekholdem.internal.v1.ledger_pb2 import Standing
from greekholdem.table.game import config, flow, protection
from greekholdem.table.game.cash import seats, waiting
from greekholdem.table.game.cash.format import CashGame
from greekholdem.table.game.hand import dealing, hands, pre_actions, showing
from greekholdem.table.game.state.table import Table
from greekholdem.table.game.waits import Need
from greekholdem.v1 import dealing_pb2
from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import table_pb2 as pb

TABLE_ID = "0123456789abcdef"
CASH = CashGame()


class PaperTable:
    def __init__(self, seed, table_id=TABLE_ID):
        self.random = chance = random.Random(seed)
        asked = game.TableConfig(
            currency="EUR",
            structure=1 + seed % 4,
            small_blind=2,
            ante=chance.choice([0, 1]),
            seats=chance.randint(2, 10),
            min_buy_in=3,
            max_buy_in=80,
            rake_bps=chance.choice([0, 500, 2000]),
            hand_pause_ms=0,
            return_window_ms=20_000,
            max_absence_ms=200_000,
            allow_posting=True,
            rake_caps=[game.RakeCap(max_players=2, cap=1)],
        )
        if asked.rake_bps:
            asked.jackpot.MergeFrom(
                game.Jackpot(category=game.CATEGORY_FULL_HOUSE, min_players=2, drop_bps=5000)
            )
        self.table = Table(table_id, config.complete(asked))
        self.table.emit(ev.TableOpened(config=self.table.config))
        self.table.restrictions = {"p0": Standing(reality_check_ms=100_000)}
        self.wait = None
        self.between_hands = lambda: None
        self._nonces = {}
        self._deck = []

    def advance(self):
        self.table.now_ms += 1000
        self.wait = flow.advance(self.table, CASH)
        if self.wait is None:
            self.between_hands()
            self.wait = flow.deal_next(self.table, CASH, self.random.choice)

    def something_happens(self):
        """May raise a Refusal, since the players ask for things at random."""
        need = self.wait and self.wait.need
        checked = [seat for seat in self.table.seats.values() if seat.reality_check]
        if checked and self.random.random() < 0.2:
            protection.acknowledge(self.table, checked[0].player_id, checked[0].reality_check.seq)
        elif self.random.random() < 0.15:
            self._use_the_room()
        elif self.random.random() < 0.3 or need in (None, Need.PLAYERS, Need.PAUSE):
            self._come_or_go()
        elif need is Need.DEALER:
            deal = self.table.deal
            flow.dealer_answered(self.table, deal, self._deal(flow.dealer_step(self.table, deal)))
        elif self.random.random() < 0.08:
            flow.run_out_of_time(self.table, connected=self.random.random() < 0.5)
        elif self.random.random() < 0.04:
            flow.restart_clock(self.table)
        elif need is Need.REVEALS:
            self._reveal()
        else:
            self._act()

    def _come_or_go(self):
        table, chance = self.table, self.random
        player = f"p{chance.randrange(table.config.seats + 1)}"
        intents = [i for seat in table.seats.values() for i in seat.open_buy_ins.values()]
        amount, roll = chance.randint(1, 60), chance.random()
        if intents and chance.random() < 0.5:
            seats.resolve_buy_in(table, chance.choice(intents), paid=chance.random() < 0.8)
        elif roll < 0.35:
            request = pb.SitRequest(buy_in=amount, commitment=self._commitment(player))
            seats.sit(table, player, request, b"digest")
        elif roll < 0.6:
            seats.top_up(table, player, pb.TopUpRequest(amount=amount), b"digest")
        elif roll < 0.85:
            how = chance.choice([{}, {"at_big_blind": True}, *[{"come_back": True}] * 8])
            seats.sit_out(table, player, pb.SitOutRequest(**how))
        elif roll < 0.92:
            dealing.commit(table, player, self._commitment(player))
        elif roll < 0.99:
            seats.leave(table, player)
        else:
            hands.void(table, CASH, table.hand)

    def _use_the_room(self):
        table, chance = self.table, self.random
        player, roll = f"p{chance.randrange(table.config.seats + 3)}", chance.random()
        if roll < 0.1:
            chance.choice([waiting.join, waiting.give_up])(table, player)
        elif roll < 0.2:
            seats.set_auto_top_up(table, player, chance.choice([0, 0, 40]))
        elif roll < 0.35:
            seats.post_blind(table, player, chance.random() < 0.8)
        elif roll < 0.6:
            showing.volunteer(table, player, table.hand - bool(table.play))
        elif roll < 0.98:
            action, call = chance.randrange(3), chance.choice([0, 2, 4])
            request = pb.PreActRequest(seen_seq=table.seq, action=action, call=call)
            pre_actions.choose(table, player, request)
        else:
            table.next_config = game.TableConfig()
            table.next_config.CopyFrom(table.config)
            table.next_config.small_blind = chance.randint(1, 3)

    def _commitment(self, player):
        nonce = self.random.randbytes(32)
        commitment = fairness.commitment(self.table.table_id, player, nonce)
        self._nonces[commitment] = nonce
        return commitment

    def _reveal(self):
        asked = self.table.deal.request
        sealed = self.random.choice(asked.seats)
        request = pb.RevealNonceRequest(
            hand=asked.hand,
            attempt=asked.attempt,
            nonce=self._nonces.get(sealed.commitment, b""),
            next_commitment=self._commitment(sealed.player_id),
        )
        dealing.reveal(self.table, sealed.player_id, request)

    def _act(self):
        turn = self.table.play.turn
        move = self.random.choice([*turn.moves, turn.moves[1], self.random.randint(1, 5)])
        request = pb.ActRequest(hand=turn.hand, turn=turn.turn, move=move)
        if move in (game.MOVE_BET, game.MOVE_RAISE):
            request.raise_to = self.random.randint(turn.min_raise_to, turn.max_raise_to + 1)
        hands.act(self.table, self.table.seats[turn.seat].player_id, request)

    def _deal(self, step):
        if step.HasField("seal"):
            shuffled = self.random.sample(range(52), 52)
            self._deck = [dealing_pb2.Card(text=engine.card_text(card)) for card in shuffled]
            seal = dealing_pb2.Seal(hand=step.hand, attempt=step.attempt, seats=step.seal.seats)
            return dealer_pb2.StepResult(seal=seal)
        if step.HasField("board"):
            dealt = step.board.dealt
            return dealer_pb2.StepResult(board=self._deck[30 + dealt : 30 + max(3, dealt + 1)])
        holes = [
            dealing_pb2.HoleCards(
                hand=step.hand,
                seat=seat,
                player_id=self.table.seats[seat].player_id,
                cards=self._deck[2 * seat : 2 * seat + 2],
            )
            for seat in sorted(self.table.deal.commitments)
        ]
        return dealer_pb2.StepResult(secrets=[b"secret"], hole_cards=holes)
