"""Reads a receipt from JSON. Whether it is true is for the verifier to say."""

from collections.abc import Callable
from dataclasses import fields

from greekholdem.engine import (
    Acted,
    AntePosted,
    BetReturned,
    BlindPosted,
    BoardDealt,
    Card,
    Fact,
    JackpotTerms,
    Move,
    Mucked,
    NewcomerPosted,
    PotAwarded,
    Rules,
    Shown,
    Structure,
    card_text,
)
from greekholdem.fairness import (
    DECK_SIZE,
    HASH_BYTES,
    NONCE_BYTES,
    SALT_BYTES,
    SECRET_BYTES,
    Burn,
    Closing,
    OpenCard,
    Seal,
    SealedSeat,
)
from greekholdem.fairness.proof import BurnedSeal, Proof
from greekholdem.fairness.signing import KEY_ID_BYTES, SIGNATURE_BYTES
from greekholdem.receipts import strict_json
from greekholdem.receipts.jackpot import JackpotResult
from greekholdem.receipts.receipt import Receipt, Viewer, Witness
from greekholdem.receipts.record import HandRecord, RecordedSeat, TournamentLevel
from greekholdem.receipts.strict_json import MAX_NUMBER, Node
from greekholdem.receipts.writer import RECEIPT_VERSIONS, TOURNAMENT_VERSION, receipt_version

MAX_RECEIPT_BYTES = 4 << 20

_CARDS = {card_text(card): card for card in range(DECK_SIZE)}
_MOVES = {move.value: move for move in Move}
_STRUCTURES = {structure.value: structure for structure in Structure}


def read_receipt(data: bytes) -> Receipt:
    """Raises `Unreadable`, and nothing else, whatever the bytes are."""
    return strict_json.read(data, "receipt", RECEIPT_VERSIONS, MAX_RECEIPT_BYTES, _receipt)


def read_signature(node: Node) -> tuple[str, bytes]:
    return node["key_id"].hex(KEY_ID_BYTES).hex(), node["signature"].hex(SIGNATURE_BYTES)


def _receipt(node: Node, version: int) -> Receipt:
    viewer = node["viewer"]
    record = node["record"].object(lambda n: _record(n, version == TOURNAMENT_VERSION))
    if version != (needed := receipt_version(record)):
        hand = "with a post" if record.posts else "without a post"
        node.refuse(f"has version {version}, but a hand {hand} has version {needed}")
    return Receipt(
        viewer=None if viewer.is_null else viewer.object(_viewer),
        record=record,
        nets=node["nets"].each(lambda n: (n["seat"].number(), n["net"].number(-MAX_NUMBER))),
        jackpot=node["jackpot"].object(_jackpot_result),
        public_cards=node["public_cards"].each(_open_card),
        proof=Proof(
            burned=node["burned"].each(_burned),
            seal=node["seal"].object(_seal),
            nonces=node["nonces"].each(lambda n: n.hex(NONCE_BYTES)),
            leaves=node["leaves"].each(_hash),
            unplayed_secret=node["unplayed_secret"].hex(SECRET_BYTES),
            closing=node["closing"].object(_closing),
        ),
        witnesses=node["witnesses"].each(_witness),
    )


def _hash(node: Node) -> bytes:
    return node.hex(HASH_BYTES)


def _card(node: Node) -> Card:
    return node.one_of(_CARDS, "a card, such as Ah")


def _open_card(node: Node) -> OpenCard:
    return OpenCard(_card(node["card"]), node["salt"].hex(SALT_BYTES))


def _viewer(node: Node) -> Viewer:
    return Viewer(node["seat"].number(), node["player_id"].text(), node["cards"].each(_open_card))


def _witness(node: Node) -> Witness:
    return Witness(node["seal"].object(_seal), node["nonce"].hex(NONCE_BYTES))


def _seal(node: Node) -> Seal:
    return Seal(
        node["version"].number(),
        node["table_id"].text(),
        node["hand"].number(),
        node["attempt"].number(),
        node["deck_hashes"].each(_hash),
        node["seats"].each(_sealed_seat),
        node["button"].number(),
        _hash(node["rules_hash"]),
        node["previous_hash"].hex(HASH_BYTES, or_empty=True),
        *read_signature(node),
    )


def _sealed_seat(node: Node) -> SealedSeat:
    commitment = node["commitment"].hex(HASH_BYTES, or_empty=True)
    return SealedSeat(node["seat"].number(), node["player_id"].text(), commitment)


def _burned(node: Node) -> BurnedSeal:
    burn = Burn(
        node["missing_seats"].each(Node.number), node["blamed"].flag(), *read_signature(node)
    )
    secrets = node["secrets"].each(lambda n: n.hex(SECRET_BYTES))
    return BurnedSeal(node["seal"].object(_seal), burn, secrets)


def _closing(node: Node) -> Closing:
    return Closing(_hash(node["record_hash"]), node["voided"].flag(), *read_signature(node))


def _record(node: Node, in_tournament: bool) -> HandRecord:
    return HandRecord(
        table_id=node["table_id"].text(),
        hand=node["hand"].number(),
        seal_hash=_hash(node["seal_hash"]),
        currency="" if in_tournament else node["currency"].text(),
        rules=node["rules"].object(_rules),
        button=node["button"].number(),
        seats=node["seats"].each(_recorded_seat),
        facts=node["facts"].each(lambda n: n["kind"].one_of(_FACTS, "a kind of fact")(n)),
        voided=node["voided"].flag(),
        ledger_key="" if in_tournament else node["ledger_key"].text(),
        tournament=node["tournament"].object(_level) if in_tournament else None,
    )


def _level(node: Node) -> TournamentLevel:
    return TournamentLevel(node["tournament_id"].text(), node["level"].number(1))


def _recorded_seat(node: Node) -> RecordedSeat:
    return RecordedSeat(node["seat"].number(), node["player_id"].text(), node["stack"].number())


def _rules(node: Node) -> Rules:
    structure = node["structure"].one_of(_STRUCTURES, "a betting structure")
    names = "small_blind", "big_blind", "small_bet", "big_bet", "ante", "rake_bps"
    small_blind, big_blind, small_bet, big_bet, ante, bps = (node[name].number() for name in names)
    cap = node["rake_cap"]
    rake_cap = None if cap.is_null else cap.number()
    terms = node["jackpot"]
    jackpot = None if terms.is_null else terms.object(_jackpot_terms)
    stakes = small_blind, big_blind, small_bet, big_bet, ante
    try:
        return Rules(structure, *stakes, bps, rake_cap, jackpot=jackpot)
    except ValueError as error:
        node.refuse(f"are impossible: {error}")


def _jackpot_terms(node: Node) -> JackpotTerms:
    terms = [node[field.name].number() for field in fields(JackpotTerms)]
    try:
        return JackpotTerms(*terms)
    except ValueError as error:
        node.refuse(f"is impossible: {error}")


def _jackpot_result(node: Node) -> JackpotResult:
    shares = node["shares"].each(lambda n: (n["seat"].number(), n["bps"].number()))
    return JackpotResult(node["drop"].number(), shares)


def _seat_and_amount(node: Node) -> tuple[int, int]:
    return node["seat"].number(), node["amount"].number()


def _action(node: Node) -> Acted:
    seat, amount = _seat_and_amount(node)
    return Acted(seat, node["move"].one_of(_MOVES, "a move"), amount, node["total"].number())


def _pot(node: Node) -> PotAwarded:
    shares = node["shares"].each(_seat_and_amount)
    return PotAwarded(node["pot"].number(), node["amount"].number(), node["rake"].number(), shares)


_FACTS: dict[str, Callable[[Node], Fact]] = {
    "ante": lambda node: AntePosted(*_seat_and_amount(node)),
    "blind": lambda node: BlindPosted(*_seat_and_amount(node), node["big"].flag()),
    "post": lambda node: NewcomerPosted(*_seat_and_amount(node)),
    "action": _action,
    "returned": lambda node: BetReturned(*_seat_and_amount(node)),
    "board": lambda node: BoardDealt(node["cards"].each(_card)),
    "shown": lambda node: Shown(node["seat"].number(), node["cards"].each(_card)),
    "mucked": lambda node: Mucked(node["seat"].number()),
    "pot": _pot,
}
