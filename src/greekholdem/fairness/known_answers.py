"""Fixed inputs with known outputs, which the dealer checks before it deals a card."""

from greekholdem.fairness.cut import cut
from greekholdem.fairness.deck import DECKS, Deck, DeckId, new_secret
from greekholdem.fairness.generator import Generator
from greekholdem.fairness.seal import SealedSeat, commitment, seal_decks, seal_hash
from greekholdem.fairness.signing import Signer

# The first HMAC_DRBG SHA-256 vector (no reseed) of NIST's Cryptographic Algorithm Validation
# Program: its entropy input and nonce, and the first 32 of its 128 returned bytes.
_NIST_SEED = (
    "ca851911349384bffe89de1cbdc46e6831e44d34a4fb935ee285dd14b71a7488"
    "659ba96c601dc69fc902940805ec0ca8"
)

# All but the generator's belong to the worked example in docs/dealing.md.
_EXPECTED = {
    "the generator": "e528e9abf2dece54d47c7e75e5fe302149f817ea9fb4bee6f4199697d04d5b89",
    "the shuffle": "141728050c2a0f271029240e261a0918201d1f322b0107150a1123060d1c251b",
    "the seal": "1e70eefcd5efcb9f9849460a9fe873589abd06ea4d3456652d908fb591cf1380",
    "the signature": "dd8284a0765dfe876f6e23080356809c915b1f49072e033862da04f5ca54d256",
    "the cut": "00332108221a02122615071f0a17271c0f182a110924282b130301141b302329",
}


def failed_known_answers() -> list[str]:
    """The parts that gave a wrong answer. Of each, the first 32 bytes are compared."""
    answers = _answers()
    failed = [part for part, known in _EXPECTED.items() if answers[part][:32].hex() != known]
    if new_secret() == new_secret():
        failed.append("the operating system's randomness")
    return failed


def _answers() -> dict[str, bytes]:
    generator = Generator(bytes.fromhex(_NIST_SEED))
    generator.generate(128)

    secrets, nonce = (b"\x11" * 32, b"\x22" * 32), b"\x33" * 32
    decks = [Deck.from_secret(DeckId("t1", 1, 1, deck), secrets[deck]) for deck in range(DECKS)]
    seats = SealedSeat(1, "ann", commitment("t1", "ann", nonce)), SealedSeat(3, "bob")
    rules_hash = bytes.fromhex("538b07942de0af796f8cedfe287574558bd12fc1dd553392adf475f5fa858b32")
    seal = seal_decks(decks, seats, 1, rules_hash, b"", Signer(b"\x44" * 32))
    played, slots = cut(seal_hash(seal), [nonce])
    return {
        "the generator": generator.generate(128),
        "the shuffle": decks[0].cards,
        "the seal": seal_hash(seal),
        "the signature": seal.signature,
        "the cut": bytes([played]) + slots,
    }
