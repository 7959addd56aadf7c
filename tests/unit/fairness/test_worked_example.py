"""The example in docs/dealing.md, worked out twice: from that page's words, and by our code."""

import hashlib
import hmac
import re
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.rsa import generate_private_key
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from greekholdem import engine, fairness
from greekholdem.fairness import Burn, Closing, Deck, DeckId, PublicKeys, SealedSeat, Signer
from greekholdem.fairness.checkpoint import Checkpoint, Head
from greekholdem.fairness.hashing import preimage
from greekholdem.receipts.record import HandRecord, RecordedSeat, record_hash, rules_hash

PAGE = Path(__file__).parents[3] / "docs" / "dealing.md"
SECRETS, NONCE, PRIVATE_KEY = [b"\x11" * 32, b"\x22" * 32], b"\x33" * 32, b"\x44" * 32
TIME_MS = 1_800_000_000_000


def numbers(*values):
    return b"".join(value.to_bytes(8, "big") for value in values)


def framed(tag, *fields):
    fields = [f"greekholdem/1/{tag}", *fields]
    raw = [f.encode() if type(f) is str else f if type(f) is bytes else numbers(f) for f in fields]
    return b"".join(len(field).to_bytes(4, "big") + field for field in raw)


def hashed(tag, *fields):
    return hashlib.sha256(framed(tag, *fields)).digest()


class Drbg:
    def __init__(self, seed):
        self.k, self.v = bytes(32), b"\1" * 32
        self.stir(b"\0" + seed)
        self.stir(b"\1" + seed)

    def stir(self, data):
        self.k = hmac.digest(self.k, self.v + data, "sha256")
        self.v = hmac.digest(self.k, self.v, "sha256")

    def request(self, size):
        output = b""
        while len(output) < size:
            self.v = hmac.digest(self.k, self.v, "sha256")
            output += self.v
        self.stir(b"\0")
        return output

    def stream(self):
        while True:
            yield from self.request(64)


def shuffle(stream):
    order = list(range(52))
    for n in range(52, 1, -1):
        j = next(byte for byte in stream if byte < 256 - 256 % n) % n
        order[n - 1], order[j] = order[j], order[n - 1]
    return order


def deck(number):
    generator = Drbg(SECRETS[number] + hashed("deck-seed", "t1", 1, 1, number))
    salts = generator.request(832)
    cards = shuffle(generator.stream())
    leaves = [
        hashed("leaf", "t1", 1, 1, number, slot, card, salts[16 * slot :][:16])
        for slot, card in enumerate(cards)
    ]
    return cards, salts, leaves


def by_the_page():
    key = Ed25519PrivateKey.from_private_bytes(PRIVATE_KEY)
    public = key.public_key().public_bytes_raw()
    key_id = hashed("key", public)[:8].hex()
    promise = hashed("commitment", "t1", "ann", NONCE)
    rules = hashed("rules", "EUR", "greek", "classic", 1, 2, 1, 2, 0, 0, b"", b"")
    decks = deck(0), deck(1)
    hashes = [hashed("deck", *leaves) for _, _, leaves in decks]
    seats = 1, "ann", promise, 3, "bob", b""
    seal = hashed("seal", 1, "t1", 1, 1, 2, *hashes, 2, *seats, 1, rules, b"", key_id)
    stream = Drbg(hashed("cut", seal, NONCE)).stream()
    played, slots = next(stream) % 2, shuffle(stream)
    dealt = [decks[played][0][slots[position]] for position in (0, 1, 4, 5, *range(20, 25))]
    facts = (2, 1, 1, 0), (2, 3, 2, 1), (3, 1, 1, 0, 1), (4, 3, 1), (8, 0, 2, 0, 3, 2)
    head = "t1", 1, seal, rules, 1, 2, 1, "ann", 100, 3, "bob", 100, 0, "k1"
    record = hashed("record", *head, *(numbers(*fact) for fact in facts))
    return {
        "public key": public,
        "key id": key_id,
        "commitment input": framed("commitment", "t1", "ann", NONCE),
        "commitment": promise,
        "rules hash": rules,
        "deck 0 cards": decks[0][0],
        "deck 0 salt 0": decks[0][1][:16],
        "deck 0 leaf 0": decks[0][2][0],
        "deck 0 hash": hashes[0],
        "deck 1 hash": hashes[1],
        "seal hash": seal,
        "seal signature": key.sign(seal),
        "played deck": [played],
        "cut order": slots,
        "ann, bob, board": ["23456789TJQKA"[card // 4] + "cdhs"[card % 4] for card in dealt],
        "record hash": record,
        "closing hash": hashed("closing", seal, record, 0, key_id),
        "burn hash": hashed("burn", seal, numbers(1), 1, key_id),
        "checkpoint hash": hashed("checkpoint", TIME_MS, key_id, "t1", 1, 1, seal),
    }


def by_our_code():
    signer, rules = Signer(PRIVATE_KEY), engine.Rules.of(engine.Structure.CLASSIC, 1)
    decks = [Deck.from_secret(DeckId("t1", 1, 1, number), SECRETS[number]) for number in (0, 1)]
    seats = SealedSeat(1, "ann", fairness.commitment("t1", "ann", NONCE)), SealedSeat(3, "bob")
    seal = fairness.seal_decks(decks, seats, 1, rules_hash(rules, "EUR"), b"", signer)
    sealed = fairness.seal_hash(seal)
    played, slots = fairness.cut(sealed, [NONCE])
    positions = *fairness.hole_positions(1), *fairness.hole_positions(3), *fairness.BOARD_POSITIONS
    hand, facts = engine.start(rules, {1: 100, 3: 100}, 1)
    facts += engine.step(hand, engine.Act(1, engine.Move.FOLD))[1]
    stacks = RecordedSeat(1, "ann", 100), RecordedSeat(3, "bob", 100)
    record = HandRecord("t1", 1, sealed, "EUR", rules, 1, stacks, tuple(facts), False, "k1")
    checkpoint = Checkpoint(TIME_MS, (Head("t1", 1, 1, sealed),), signer.key_id, b"")
    return {
        "public key": signer.public_key,
        "key id": signer.key_id,
        "commitment input": preimage("commitment", "t1", "ann", NONCE),
        "commitment": seats[0].commitment,
        "rules hash": seal.rules_hash,
        "deck 0 cards": list(decks[0].cards),
        "deck 0 salt 0": decks[0].open(0).salt,
        "deck 0 leaf 0": fairness.leaf(decks[0].id, 0, decks[0].open(0)),
        "deck 0 hash": seal.deck_hashes[0],
        "deck 1 hash": seal.deck_hashes[1],
        "seal hash": sealed,
        "seal signature": seal.signature,
        "played deck": [played],
        "cut order": list(slots),
        "ann, bob, board": [engine.card_text(decks[played].cards[slots[at]]) for at in positions],
        "record hash": record_hash(record),
        "closing hash": Closing.sign(sealed, record_hash(record), False, signer).hash(sealed),
        "burn hash": Burn.sign(sealed, [1], True, signer).hash(sealed),
        "checkpoint hash": checkpoint.hash(),
    }


def as_printed(value):
    if isinstance(value, list):
        return " ".join(map(str, value))
    return value.hex() if isinstance(value, bytes) else value


@pytest.mark.parametrize("work_out", [by_the_page, by_our_code])
def test_the_worked_example_is_right(work_out):
    block = PAGE.read_text().partition("## Worked example")[2].split("```")[1]
    rows = re.findall(r"(?m)^(\S.*?)  +(.*(?:\n +.*)*)", block)
    printed = {name: "".join(value.split()) for name, value in rows}
    assert printed == {k: as_printed(value).replace(" ", "") for k, value in work_out().items()}


def pem(private_key):
    public = private_key.public_key()
    return public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()


def test_the_key_file_is_standard_pem_and_holds_only_ed25519_keys():
    ours = pem(Ed25519PrivateKey.from_private_bytes(PRIVATE_KEY))
    assert PublicKeys([Signer(PRIVATE_KEY).public_key]).to_pem() == ours
    for text, cause in [
        (ours + pem(generate_private_key(65537, 2048)), "not an Ed25519 key"),
        (ours + ours[:50], "cut short"),
        (ours.replace("MC", "é!"), "not base64"),
    ]:
        with pytest.raises(ValueError, match=cause):
            PublicKeys.from_pem(text)
