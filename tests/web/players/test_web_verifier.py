"""The browser's verifier, in Chromium, against the manual's vector and the Python dealer."""

import json
import random
import re
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest
from playwright.async_api import expect

from greekholdem.engine import (
    Act,
    Acted,
    BoardDealt,
    Category,
    JackpotTerms,
    Move,
    Muck,
    Mucked,
    Rules,
    Shown,
    Structure,
    least_rank,
    start,
    step,
)
from greekholdem.fairness import Cut, PublicKeys, Signer, cut
from greekholdem.receipts.checks import CheckFailed
from greekholdem.receipts.reader import read_receipt
from greekholdem.receipts.receipt import Witness
from greekholdem.receipts.verifier import verify
from greekholdem.receipts.writer import write_receipt
from tests.support.house import (
    FOLDER,
    KEYS,
    MARKED_KEYS,
    PLAYERS,
    RULES,
    House,
    bad_beat,
    false_tournament_hands,
    tournament_house,
)
from tests.support.odd_openings import HONEST, ODD

ROOT = Path(__file__).parents[3]
GOLDEN = ROOT / "tests/unit/receipts/golden/receipt-v1.json"
GOLDEN_WITH_POST = GOLDEN.with_name("receipt-v2.json")
GOLDEN_IN_CHIPS = GOLDEN.with_name("receipt-v3.json")

JUDGE = """async ([texts, pem]) => {
  const load = (name) => import(`/static/verify/${name}.js`);
  const [{verify}, {readReceipt}, {readKeys}, {CheckFailed}] =
    await Promise.all(["verify", "receipt", "keys", "failure"].map(load));
  const keys = await readKeys(pem);
  return Promise.all(texts.map(async (text) => {
    try {
      return await verify(readReceipt(text), keys);
    } catch (error) {
      if (error instanceof CheckFailed) return error.check;
      throw error;
    }
  }));
}"""

JUDGE_AT_A_TABLE = """async ([text, laterMs]) => {
  const {judge} = await import("/static/play/fairness/receipts.js");
  const {verdictOf} = await import("/static/play/fairness/verdicts.js");
  const {readReceipt} = await import("/static/verify/receipt.js");
  Date.now = () => 1e12 + laterMs;
  const seen = {tableId: "table-1", hand: 1, hole: []};
  return (await verdictOf(() => judge(readReceipt(text), seen))).name;
}"""

WORK_THE_EXAMPLE = """async (publicKey) => {
  const h = await import("/static/verify/hashes.js");
  const {buildDeck, makeCut} = await import("/static/verify/decks.js");
  const {cardNumber} = await import("/static/verify/cards.js");
  const key_id = await h.keyId(Uint8Array.fromHex(publicKey)), nonce = "33".repeat(32);
  const rules = {structure: "classic", small_blind: 1, big_blind: 2, small_bet: 1, big_bet: 2,
                 ante: 0, rake_bps: 0, rake_cap: null, jackpot: null};
  const place = {table_id: "t1", hand: 1, attempt: 1, button: 1};
  const decks = [await buildDeck(place, 0, "11".repeat(32)),
                 await buildDeck(place, 1, "22".repeat(32))];
  const seats = [
    {seat: 1, player_id: "ann", stack: 100, commitment: await h.commitment("t1", "ann", nonce)},
    {seat: 3, player_id: "bob", stack: 100, commitment: ""}];
  const rules_hash = await h.rulesHash("EUR", rules);
  const seal_hash = await h.sealHash({...place, version: 1, seats, rules_hash, key_id,
    deck_hashes: decks.map((deck) => deck.hash), previous_hash: ""});
  const cut = await makeCut(seal_hash, [nonce]);
  const record_hash = await h.recordHash({...place, seal_hash, currency: "EUR", rules, seats,
    voided: false, ledger_key: "k1", facts: [
      {kind: "blind", seat: 1, amount: 1, big: false},
      {kind: "blind", seat: 3, amount: 2, big: true},
      {kind: "action", seat: 1, move: "fold", amount: 0, total: 1},
      {kind: "returned", seat: 3, amount: 1},
      {kind: "pot", pot: 0, amount: 2, rake: 0, shares: [{seat: 3, amount: 2}]}]});
  const dealt = (position) => decks[cut.deck].slots[cut.order[position]].card;
  return {
    "key id": key_id, "commitment": seats[0].commitment, "rules hash": rules_hash,
    "deck 0 cards": decks[0].slots.map(({card}) => cardNumber(card)).join(" "),
    "deck 0 salt 0": decks[0].slots[0].salt, "deck 0 leaf 0": decks[0].leaves[0],
    "deck 0 hash": decks[0].hash, "deck 1 hash": decks[1].hash, "seal hash": seal_hash,
    "played deck": `${cut.deck}`, "cut order": cut.order.join(" "),
    "ann, bob, board": [0, 1, 4, 5, 20, 21, 22, 23, 24].map(dealt).join(" "),
    "record hash": record_hash,
    "closing hash": await h.closingHash(seal_hash, {record_hash, voided: false, key_id}),
    "burn hash": await h.burnHash(seal_hash, {missing_seats: [1], blamed: true, key_id}),
  };
}"""


@pytest.fixture(scope="module")
async def blank(browser, web_stack):
    page = await browser.new_page()
    await page.goto(f"{web_stack.running.web_url}/verify")
    yield page
    await page.close()


@pytest.fixture
def judge(blank):
    async def run(receipts, keys=KEYS):
        texts = [r if isinstance(r, str) else write_receipt(r).decode() for r in receipts]
        return await blank.evaluate(JUDGE, [texts, keys.to_pem()])

    return run


def in_python(receipt):
    try:
        return verify(receipt, KEYS).value
    except CheckFailed as failed:
        return failed.check.value


def random_hand(seed, in_tournament=False):
    chance = random.Random(seed)

    def choose(turn):
        roll = chance.random()
        if roll < seed % 7 * 0.07 and turn.min_raise_to:
            low, high = turn.min_raise_to, turn.max_raise_to
            return Act(turn.seat, Move.RAISE, chance.choice([low, high, chance.randint(low, high)]))
        return Act(turn.seat, Move.FOLD if roll > 0.88 else Move.CALL if turn.call else Move.CHECK)

    seats = sorted(chance.sample(range(1, 11), chance.choice([2, 2, 3, 3, 4, 6, 10])))
    sizes = chance.choice([[2, 3, 5, 6, 9, 14], [3, 7, 12, 21, 40, 500], [500], [10**15]])
    rules = Rules.of(
        chance.choice(list(Structure)),
        2,
        ante=chance.choice([0, 1]),
        rake_bps=chance.choice([0, 333, 2000]),
        rake_cap=chance.choice([None, 0, 9]),
    )
    if chance.random() < 0.3:  # So low a qualifier that it is often met.
        terms = JackpotTerms(5000, least_rank(Category.PAIR, 5), 3, 4001, 2000, 1000)
        rules = replace(rules, jackpot=terms)
    stacks = {seat: chance.choice(sizes) for seat in seats}
    without_blind = [*seats[1:], seats[0]][2:]
    posts = tuple(seat for seat in without_blind if seed % 2 and chance.random() < 0.6)
    house = House(seed, rules=rules, stacks=stacks, posts=posts)
    if in_tournament:
        rules = Rules.of(rules.structure, 2, ante=chance.choice([0, 3, 6, 10]))
        house = tournament_house(seed, rules=rules, stacks=stacks)
    void_after = chance.randint(1, 25) if seed % 9 == 0 else None
    return house.deal(choose=choose, void_after=void_after)


def with_fact(played, index, **changes):
    facts = list(played.record.facts)
    facts[index] = replace(facts[index], **changes)
    return played.with_record(facts=tuple(facts))


def leaves_of(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from leaves_of(value[key], (*path, key))
    else:
        yield path, value


def another(value):
    if isinstance(value, bool):
        return not value
    if value is None or isinstance(value, int):
        return (value or 0) + 1
    if re.fullmatch("[2-9TJQKA][cdhs]", value):
        return "As" if value != "As" else "Ah"
    return value[:-1] + ("1" if value.endswith("0") else "0")


async def test_it_works_out_the_manuals_example(blank):
    block = (ROOT / "docs/dealing.md").read_text().partition("```text\npublic key")[2]
    rows = re.sub(r"\n +", " ", "public key" + block.partition("```")[0]).splitlines()
    manual = {row[:18].strip(): row[18:] for row in rows}
    worked = await blank.evaluate(WORK_THE_EXAMPLE, manual["public key"])
    assert worked == {name: manual[name] for name in worked}


@pytest.mark.parametrize(
    "path", [GOLDEN, GOLDEN_WITH_POST, GOLDEN_IN_CHIPS], ids=lambda path: path.stem
)
async def test_a_golden_receipt_is_fair_and_no_value_in_it_can_change(judge, path):
    golden = path.read_text()
    assert await judge([golden]) == ["fair"]
    assert await judge([golden], PublicKeys([Signer(bytes(32)).public_key])) == ["signature"]
    edited = {}
    for (*way, last), value in leaves_of(json.loads(golden)):
        part = copy = json.loads(golden)
        for key in way:
            part = part[key]
        part[last] = another(value)
        edited[*way, last] = json.dumps(copy)
    verdicts = dict(zip(edited, await judge(edited.values()), strict=True))
    assert len(verdicts) > 200
    assert [path for path in verdicts if verdicts[path] in ("fair", "consistent")] == []


async def test_what_is_not_exactly_a_receipt_is_refused(judge):
    golden = json.dumps(json.loads(GOLDEN.read_text()))
    texts = [
        *("", "null", "[]", "7", golden[:-1], "[" * 5000 + "]" * 5000, golden + " " * 2**22),
        golden.replace('"version": 1', '"version": 1, "version": 1', 1),
        golden.replace('"version": 1', '"version": 1, "__proto__": 1', 1),
        golden.replace('"version": 1', '"version": 2', 1),
        GOLDEN_WITH_POST.read_text().replace('"version": 2', '"version": 1', 1),
        golden.replace('"version": 1', '"version": 3', 1),
        GOLDEN_IN_CHIPS.read_text().replace('"version": 3', '"version": 1', 1),
        GOLDEN_IN_CHIPS.read_text().replace('"hand": 1', '"hand": 1, "currency": "EUR"', 1),
        golden.replace('"version": 1, ', "", 1),
        golden.replace('"stack": 1000', '"stack": 1000.0', 1),
        golden.replace('"stack": 1000', f'"stack": {1000 + 2**64}', 1),
        golden.replace('"voided": false', '"voided": 0', 1),
        golden.replace('"ann"', r'"\ud800"', 1),
    ]
    assert await judge(texts) == ["format"] * len(texts)


async def test_it_passes_every_honest_hand(judge):
    hands = [bad_beat(), *map(random_hand, range(300))]
    receipts = [played.receipt(played.record.seats[0].seat) for played in hands]
    assert sum(bool(receipt.jackpot.shares) for receipt in receipts) > 3
    assert sum(bool(receipt.record.posts) for receipt in receipts) > 50
    assert await judge(receipts) == ["fair"] * len(receipts)


async def test_it_passes_a_tournaments_hands_with_their_short_antes(judge):
    hands = [random_hand(seed, in_tournament=True) for seed in range(300)]
    short = [any(seat.stack < h.record.rules.ante for seat in h.record.seats) for h in hands]
    receipts = [played.receipt(played.record.seats[0].seat) for played in hands]
    assert sum(short) > 50
    assert await judge(receipts) == [*map(in_python, receipts)] == ["fair"] * len(receipts)


async def test_a_folded_post_stays_in_the_pot_behind_a_short_big_blind(judge):
    stacks = {1: 100, 4: 100, 7: 8, 10: 100}
    houses = [House(stacks=stacks, posts=posts) for posts in [(10,), (10, 1)]]
    hands = [house.deal(choose=lambda turn: Act(turn.seat, Move.FOLD)) for house in houses]
    assert await judge(played.receipt() for played in hands) == ["consistent"] * 2


async def test_it_draws_the_line_for_a_raise_where_the_engine_does(judge):
    """Each record is voided just after one more move, so only that move decides the verdict."""
    receipts, legal = [], []
    for seed in range(1, 120):
        played = random_hand(seed)
        record = played.record
        turns = [at for at, fact in enumerate(record.facts) if isinstance(fact, Acted)]
        if not turns:
            continue
        at = random.Random(seed).choice(turns)
        stacks = {seat.seat: seat.stack for seat in record.seats}
        hand, posted = start(record.rules, stacks, record.button, record.posts)
        for fact in record.facts[len(posted) : at]:
            hand.apply(fact)
        turn, acted = hand.due, record.facts[at]
        bet = acted.total - acted.amount
        streets = [n for n, fact in enumerate(record.facts[:at]) if isinstance(fact, BoardDealt)]
        unopened = streets and not any(fact.total for fact in record.facts[streets[-1] + 1 : at])
        move = Move.BET if unopened else Move.RAISE
        low, high = (
            turn.min_raise_to or bet + turn.call + 2,
            turn.max_raise_to or bet + turn.call + 4,
        )
        for to in {low - 1, low, high, high + 1}:
            facts = (*record.facts[:at], Acted(turn.seat, move, to - bet, to))
            receipts.append(played.with_record(facts=facts, voided=True).receipt())
            legal.append(bool(turn.min_raise_to) and low <= to <= high)
    assert min(legal.count(True), legal.count(False)) > 50
    assert await judge(receipts) == ["consistent" if each else "play" for each in legal]


def cheats():
    """False receipts that the dealer has signed, each with the check that must catch it."""

    def dealt(position=0, other=0, flip=False):
        house = House()
        sealed = house.seal()
        deck, slots = cut(sealed.hash, list(sealed.nonces.values()))
        slots = bytearray(slots)
        slots[position], slots[other] = slots[other], slots[position]
        return house.play(sealed, cut=Cut(deck ^ flip, bytes(slots)))

    yield "card", dealt(2 * FOLDER - 1, 40).receipt(FOLDER)
    yield "card", dealt(24, 40).receipt()
    yield "consistent", HONEST.receipt()
    yield from (("play", played.receipt()) for played in ODD.values())
    yield "deck", dealt(flip=True).receipt()
    yield from (("record", played.receipt()) for played in false_tournament_hands())

    house = House()
    sealed = house.seal()
    del sealed.nonces[4]
    yield "cut", house.play(sealed).receipt()

    house = House()
    burned = house.seal(rig=lambda deck: replace(deck, cards=bytes(52)))
    house.previous_hash = burned.hash
    yield "deck", house.play(house.seal(2), [burned]).receipt()
    yield "burn", replace(House().deal(burns=1), burned=[]).receipt()
    yield "chain", replace(House().deal(burns=1), burned=[House(seed=1).burn(1)]).receipt()

    house = House()
    seen, played = house.seal(), house.deal()
    yield "witness", replace(played.receipt(1), witnesses=(Witness(seen.seal, seen.nonces[1]),))
    yield "witness", replace(played.receipt(1), witnesses=played.receipt(1).witnesses * 2)
    for seat in None, 1:
        yield "witness", replace(played.receipt(seat), witnesses=played.receipt(4).witnesses)

    played = House().deal()
    facts = played.record.facts
    [(winner, chips)] = facts[-1].shares
    yield "payout", with_fact(played, -1, shares=((FOLDER, chips),)).receipt()
    yield "payout", with_fact(played, -1, rake=3, shares=((winner, chips - 1),)).receipt()
    for change in {"amount": 11}, {"move": Move.CHECK}, {"seat": 1}:
        yield "play", with_fact(played, 6, **change).receipt()
    first_muck = (*facts[:22], Mucked(facts[22].seat), *facts[23:])
    for false in facts[:12], (*facts, facts[-1]), first_muck:
        yield "play", played.with_record(facts=false).receipt()
    yield "play", played.with_record(voided=True).receipt()
    for change in {"rules": replace(RULES, rake_cap=31)}, {"button": 4}, {"currency": "USD"}:
        yield "record", played.with_record(**change).receipt()

    for played in (House(seed).deal() for seed in count()):
        *earlier, last, pot = played.record.facts
        if isinstance(last, Shown) and len(pot.shares) == 1:
            break
    hand, blinds = start(RULES, dict.fromkeys(PLAYERS, 1000), 1)
    for fact in earlier[len(blinds) :]:
        hand.apply(fact)
    robbed = played.with_record(facts=(*earlier, *step(hand, Muck(last.seat))[1]))
    yield "play", robbed.receipt(last.seat)
    yield "consistent", robbed.receipt()

    house = House()
    burned = house.burn(1)
    yield "consistent", house.play(house.seal(2, nonces=burned.nonces), [burned]).receipt(1)


async def test_it_catches_a_cheating_house_by_the_same_checks_as_the_command(judge):
    checks, receipts = zip(*cheats(), strict=True)
    assert await judge(receipts) == list(checks)
    assert tuple(in_python(read_receipt(write_receipt(each))) for each in receipts) == checks


async def test_the_page_tells_a_distrusted_key_from_a_false_receipt(page):
    golden, marked = GOLDEN.read_text(), MARKED_KEYS.to_pem()
    later = marked.replace("2025", "2026")
    await page.goto("/verify")
    for receipt, keys, verdict in [
        (golden, (later + marked + later).replace("\n", "\r\n"), "Key distrusted.* 2025-03-01T00"),
        (golden.replace("EUR", "USD"), marked, "Rejected.* record check"),
        (golden, marked.replace(":00Z", ""), "Not checked.* damaged Distrusted line"),
        (
            golden,
            f"Distrusted: {'0' * 16} since 2025-03-01T00:00:00Z\n{KEYS.to_pem()}",
            "Verified fair",
        ),
    ]:
        for name, text in ("receipt", receipt), ("keys", keys):
            file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
            await page.locator(f"[name={name}]").set_input_files(file)
        await page.get_by_role("button", name="Verify").click()
        await expect(page.locator("#verdict")).to_have_text(re.compile(verdict))


async def test_a_table_learns_of_a_mark_once_its_copy_of_the_keys_is_old(page):
    published = [KEYS, MARKED_KEYS]
    await page.route(
        "**/api/dealer-keys*", lambda route: route.fulfill(body=published.pop(0).to_pem())
    )
    await page.goto("/verify")
    verdicts = [
        await page.evaluate(JUDGE_AT_A_TABLE, [GOLDEN.read_text(), ms])
        for ms in (0, 59_000, 60_000)
    ]
    assert verdicts == ["fair", "fair", "distrusted"]
