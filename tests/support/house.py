"""A whole card room in memory, seeded, that deals one table. A test makes it cheat."""

import random
from dataclasses import dataclass, field, replace

from greekholdem import engine, fairness
from greekholdem.engine import Act, BoardDue, DealBoard, Move, Rules, Showdown, Structure, Turn
from greekholdem.fairness import Burn, Closing, Deck, DeckId, PublicKeys, SealedSeat, Signer
from greekholdem.fairness.proof import Attempt, BurnedSeal, Proof
from greekholdem.receipts.receipt import Viewer, Witness, build_receipt
from greekholdem.receipts.record import (
    HandRecord,
    RecordedSeat,
    TournamentLevel,
    record_hash,
    rules_hash,
)

SIGNER = Signer(b"k" * 32)
KEYS = PublicKeys([SIGNER.public_key])
MARK_MS = 1_740_787_200_000  # 2025-03-01T00:00:00Z
MARKED_KEYS = PublicKeys([SIGNER.public_key], {SIGNER.key_id: MARK_MS})
RULES = Rules.of(Structure.NO_LIMIT, 5, ante=1, rake_bps=500, rake_cap=30)
LEVEL = TournamentLevel("t0123456789abcdef", 3)
PLAYERS = {1: "ann", 4: "Ελένη", 7: "cy", 10: "dee"}
FOLDER = 7  # the seat that folds in `folder_folds`
BAD_BEAT_SEED = 444
BYSTANDER = 10  # the seat that sends no nonce


def folder_folds(turn):
    if turn.seat == FOLDER:
        return Act(turn.seat, Move.FOLD)
    return Act(turn.seat, Move.CALL if turn.call else Move.CHECK)


def bet_and_take_it(turn):
    if turn.seat == 1:
        return Act(turn.seat, Move.RAISE, turn.min_raise_to)
    return Act(turn.seat, Move.FOLD)


@dataclass
class Sealed:
    seal: fairness.Seal
    decks: list
    secrets: tuple
    nonces: dict

    @property
    def hash(self):
        return fairness.seal_hash(self.seal)


@dataclass
class Played:
    burned: list
    sealed: Sealed
    cut: fairness.Cut
    record: HandRecord

    @property
    def closing(self):
        """Signed afresh, whatever the record now says."""
        return Closing.sign(self.sealed.hash, record_hash(self.record), self.record.voided, SIGNER)

    @property
    def attempts(self):
        nonces = tuple(self.sealed.nonces.values())
        return [
            *(Attempt(each.seal, _burn(each), secrets=each.secrets) for each in self.burned),
            Attempt(self.sealed.seal, None, nonces, self.closing, self.sealed.secrets),
        ]

    def card(self, position):
        return self.sealed.decks[self.cut.deck].open(self.cut.slots[position])

    def hole(self, seat):
        return tuple(map(self.card, fairness.hole_positions(seat)))

    def receipt(self, seat=None, witnessed=True):
        sealed = self.sealed
        proof = Proof(
            tuple(BurnedSeal(each.seal, _burn(each), each.secrets) for each in self.burned),
            sealed.seal,
            tuple(sealed.nonces.values()),
            sealed.decks[self.cut.deck].leaves(),
            sealed.secrets[self.cut.unplayed_deck],
            self.closing,
        )
        players = {each.seat: each.player_id for each in sealed.seal.seats}
        viewer = Viewer(seat, players[seat], self.hole(seat)) if seat else None
        witnesses = [
            Witness(each.seal, each.nonces[seat])
            for each in (*self.burned, sealed)
            if witnessed and seat in each.nonces
        ]
        return build_receipt(self.record, proof, map(self.card, range(52)), viewer, witnesses)

    def with_record(self, **changes):
        return replace(self, record=replace(self.record, **changes))


@dataclass
class House:
    seed: int = 0
    table_id: str = "table-1"
    rules: Rules = RULES
    stacks: dict = field(default_factory=lambda: dict.fromkeys(PLAYERS, 1000))
    hand: int = 1
    previous_hash: bytes = b""
    posts: tuple = ()
    tournament: TournamentLevel | None = None

    def __post_init__(self):
        self.currency = "" if self.tournament else "EUR"
        self.random = random.Random(self.seed)

    def seal(self, attempt=1, nonces=None, rig=lambda deck: deck):
        nonces = nonces or {s: self.random.randbytes(32) for s in self.stacks if s != BYSTANDER}
        secrets = self.random.randbytes(32), self.random.randbytes(32)
        decks = [
            rig(Deck.from_secret(DeckId(self.table_id, self.hand, attempt, number), secret))
            for number, secret in enumerate(secrets)
        ]
        seats = [SealedSeat(seat, PLAYERS.get(seat, f"p{seat}")) for seat in self.stacks]
        for index, seat in enumerate(seats):
            if nonce := nonces.get(seat.seat):
                promise = fairness.commitment(self.table_id, seat.player_id, nonce)
                seats[index] = replace(seat, commitment=promise)
        terms = min(self.stacks), rules_hash(self.rules, self.currency), self.previous_hash
        return Sealed(fairness.seal_decks(decks, seats, *terms, SIGNER), decks, secrets, nonces)

    def burn(self, attempt):
        sealed = self.seal(attempt)
        self.previous_hash = sealed.hash
        return sealed

    def deal(self, burns=0, **playing):
        burned = [self.burn(attempt + 1) for attempt in range(burns)]
        return self.play(self.seal(burns + 1), burned, **playing)

    def play(self, sealed, burned=(), choose=folder_folds, void_after=None, cut=None):
        cut = cut or fairness.cut(sealed.hash, list(sealed.nonces.values()))
        cards = [sealed.decks[cut.deck].cards[slot] for slot in cut.slots]
        holes = {seat: cards[2 * seat - 2 : 2 * seat] for seat in self.stacks}
        opening = self.rules, self.stacks, sealed.seal.button, self.posts
        hand, facts = engine.start(*opening, short_antes=bool(self.tournament))
        while (due := hand.due) and (void_after is None or len(facts) < void_after):
            if isinstance(due, Turn):
                command = choose(due)
            elif isinstance(due, BoardDue):
                command = DealBoard(cards[20 + len(hand.board) :][: due.count])
            else:
                command = Showdown(holes)
            hand, more = engine.step(hand, command)
            facts += more
        record = HandRecord(
            self.table_id,
            self.hand,
            sealed.hash,
            self.currency,
            self.rules,
            sealed.seal.button,
            tuple(
                RecordedSeat(s.seat, s.player_id, self.stacks[s.seat]) for s in sealed.seal.seats
            ),
            tuple(facts),
            hand.due is not None,
            "" if self.tournament else f"{self.table_id}/{self.hand}",
            self.tournament,
        )
        self.hand, self.previous_hash = self.hand + 1, sealed.hash
        return Played(list(burned), sealed, cut, record)


def tournament_house(seed=0, **changes):
    """Seat 1 has less than the ante."""
    usual = {
        "table_id": f"{LEVEL.tournament_id}-2",
        "rules": Rules.of(Structure.NO_LIMIT, 10, ante=5),
        "stacks": {1: 3, 4: 200, 10: 200},
        "tournament": LEVEL,
    }
    return House(seed, **usual | changes)


def false_tournament_hands():
    """Signed by the dealer, but no tournament has them."""
    for change in (
        {"table_id": "tfedcba9876543210-2"},
        {"rules": RULES},
        {"rules": replace(bad_beat().record.rules, rake_bps=0)},
        {"posts": (1,)},
    ):
        yield tournament_house(**change).deal()


def bad_beat():
    """A hand in which a full house loses, at a table with a jackpot."""
    terms = engine.JackpotTerms(
        5000, engine.least_rank(engine.Category.FULL_HOUSE, 0), 2, 4000, 2000, 2000
    )
    house = House(BAD_BEAT_SEED, rules=replace(RULES, jackpot=terms, rake_bps=2000))
    return house.deal()


def _burn(sealed):
    return Burn.sign(sealed.hash, [4], True, SIGNER)
