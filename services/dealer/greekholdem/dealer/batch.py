"""The protocol's steps, taken on one reading of the database.

- Nothing that a step returns may leave the dealer until `additions` is stored.
- A step that refuses has changed nothing.
- An attempt has one possible successor: the next attempt if it was burned, the next hand if it
  was cut. Rows never change, so a table's seals form one chain.
"""

from collections.abc import Collection, Sequence

from greekholdem.dealer.attempts import Additions, AttemptKey, HandKey, StoredAttempt
from greekholdem.dealer.deck_cache import Deal, DeckCache
from greekholdem.dealer.keyring import Keyring
from greekholdem.fairness import (
    BOARD_POSITIONS,
    DECKS,
    Burn,
    Closing,
    Deck,
    DeckId,
    OpenCard,
    SealedSeat,
    check_nonces,
    hole_positions,
    new_secret,
)
from greekholdem.fairness.seal import seal_and_hash
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.wire.seals import seal_to_proto

# The positions of each street, by the number of board cards that are out before it.
STREETS = {0: BOARD_POSITIONS[:3], 3: BOARD_POSITIONS[3:4], 4: BOARD_POSITIONS[4:]}


class Batch:
    def __init__(
        self, hands: dict[HandKey, list[StoredAttempt]], keyring: Keyring, deck_cache: DeckCache
    ) -> None:
        """`hands` has each hand that a step names, and the hand before any first attempt."""
        self._hands = hands
        self._keyring = keyring
        self._signer = keyring.signer
        self._deck_cache = deck_cache
        self.additions = Additions()

    def seal(
        self, key: AttemptKey, seats: tuple[SealedSeat, ...], button: int, rules_hash: bytes
    ) -> StoredAttempt:
        attempts = self._hands[key[:2]]
        if key.attempt <= len(attempts):
            seal = self._attempt(key).seal
            if (seal.seats, seal.button, seal.rules_hash) != (seats, button, rules_hash):
                raise _conflict("this attempt was sealed with other seats, button or rules")
            return self._attempt(key)

        previous_hash = self._previous_hash(key)
        secrets = tuple(new_secret() for _ in range(DECKS))
        decks = [Deck.from_secret(DeckId(*key, deck), secrets[deck]) for deck in range(DECKS)]
        seal, hashed = seal_and_hash(decks, seats, button, rules_hash, previous_hash, self._signer)
        ciphertext = self._keyring.encrypt(seal, hashed, secrets)
        encoded = seal_to_proto(seal).SerializeToString()
        row = StoredAttempt(key, hashed, encoded, seal.key_id, ciphertext)
        self._deck_cache.add(Deal(seal, hashed, secrets, decks))
        attempts.append(row)
        self.additions.sealed.append(row)
        return row

    def cut(self, key: AttemptKey, nonces: tuple[bytes, ...]) -> tuple[int, bytes]:
        """The deck that is played, and the secret of the other."""
        row = self._attempt(key)
        if row.burn:
            raise _conflict("this attempt was burned")
        deal = self._deck_cache.deal(row)
        try:
            check_nonces(deal.seal, nonces)
        except ValueError as error:
            raise Refusal(Reason.WRONG_NONCE, str(error)) from None
        if row.nonces is None:
            row.nonces = nonces
            self.additions.decided.append(row)
        cut = deal.cut(nonces)
        return cut.deck, deal.secrets[cut.unplayed_deck]

    def burn(self, key: AttemptKey, missing: tuple[int, ...], blamed: bool) -> Sequence[bytes]:
        """Both decks' secrets."""
        row = self._attempt(key)
        if row.nonces is not None:
            raise _conflict("this attempt was cut")
        if not row.seal.awaits(missing):
            raise Refusal(
                Reason.INVALID_FIELD,
                "missing_seats must be one or more of the seats with a commitment, ascending",
            )
        secrets = self._keyring.decrypt(row)
        if row.burn is None:
            row.burn = Burn.sign(row.seal_hash, missing, blamed, self._signer)
            self.additions.decided.append(row)
            self._deck_cache.evict(row)
        elif (row.burn.missing_seats, row.burn.blamed) != (missing, blamed):
            raise _conflict("this attempt was burned for another cause")
        return secrets

    def hole_cards(
        self, hand: HandKey, player_ids: Collection[str]
    ) -> list[tuple[SealedSeat, list[OpenCard]]]:
        """These players' cards, or every seat's if none is named."""
        row, nonces = self._played(hand)
        deal = self._deck_cache.deal(row)
        seats = [seat for seat in deal.seal.seats if not player_ids or seat.player_id in player_ids]
        return [(seat, deal.cards(nonces, hole_positions(seat.seat))) for seat in seats]

    def board(self, hand: HandKey, dealt: int) -> list[OpenCard]:
        row, nonces = self._played(hand)
        if row.closing:
            raise _conflict("this hand is closed")
        return self._deck_cache.deal(row).cards(nonces, STREETS[dealt])

    def close(self, hand: HandKey, record_hash: bytes, voided: bool) -> None:
        row, _ = self._played(hand)
        if row.closing is None:
            row.closing = Closing.sign(row.seal_hash, record_hash, voided, self._signer)
            self.additions.closed.append(row)
            self._deck_cache.evict(row)
        elif (row.closing.record_hash, row.closing.voided) != (record_hash, voided):
            raise _conflict("this hand was closed with another record")

    def _attempt(self, key: AttemptKey) -> StoredAttempt:
        for row in self._hands[key[:2]]:
            if row.key == key:
                return row
        raise Refusal(Reason.NOT_FOUND, "this attempt was never sealed")

    def _played(self, hand: HandKey) -> tuple[StoredAttempt, tuple[bytes, ...]]:
        if not self._hands[hand]:
            raise Refusal(Reason.NOT_FOUND, "this hand was never sealed")
        row = self._hands[hand][-1]
        if row.nonces is None:
            raise _conflict("this hand has not been cut")
        return row, row.nonces

    def _previous_hash(self, key: AttemptKey) -> bytes:
        if key.attempt > 1:
            earlier = self._hands[key[:2]]
            if len(earlier) != key.attempt - 1 or not earlier[-1].burn:
                raise _conflict("the attempt before this one has not been burned")
        elif key.hand > 1:
            earlier = self._hands[key.table_id, key.hand - 1]
            if not earlier or earlier[-1].nonces is None:
                raise _conflict("the hand before this one has not been cut")
        else:
            return b""
        return earlier[-1].seal_hash


def _conflict(message: str) -> Refusal:
    return Refusal(Reason.DEAL_CONFLICT, message)
