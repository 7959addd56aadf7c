import tomllib
from dataclasses import replace
from datetime import datetime, timedelta, timezone

from greekholdem.engine import (
    Act,
    DealBoard,
    Move,
    Rules,
    Showdown,
    Structure,
    card_text,
    parse_card,
    start,
    step,
)
from greekholdem.history import PlayedHand, replay_file, tell, to_phh, to_phhs
from tests.unit.engine.random_play import RandomHand

NASTY = 'Ζωή "x" \\ [red]\n[2]\r\x1b[2J\x7f\u202e\U000e0001'


def seen_by_one(game):
    viewer = min(game.stacks)
    return PlayedHand(
        game.rules, game.button, game.stacks, game.facts, {viewer: game.holes[viewer]}
    )


def cards(text):
    return tuple(map(parse_card, text.split()))


def side_pot_hand():
    rules = Rules.of(Structure.NO_LIMIT, 50, rake_bps=500, rake_cap=300)
    stacks, holes = {2: 1000, 4: 5000, 7: 8000}, {2: "Ac Ad", 4: "Kc Kd", 7: "Qc Jc"}
    hand, facts = start(rules, stacks, 7)
    for command in (
        Act(7, Move.RAISE, 8000),
        Act(2, Move.CALL),
        Act(4, Move.CALL),
        Showdown({seat: cards(hole) for seat, hole in holes.items()}),
        *(DealBoard(cards(street)) for street in ("2s 7h 9c", "Td", "3s")),
    ):
        hand, more = step(hand, command)
        facts += more
    return PlayedHand(
        rules,
        7,
        stacks,
        facts,
        {4: cards(holes[4])},
        {2: "Ann", 4: "Bo"},
        table_name="Athens",
        number=12,
        currency="EUR",
        decimals=2,
        started_at=datetime(2025, 3, 1, 1, 30, tzinfo=timezone(timedelta(hours=2))),
    )


def test_exported_hands_replay_to_the_same_end_with_cards_unknown(tmp_path):
    games = [RandomHand(seed).finish() for seed in range(1000)]
    path = tmp_path / "export.phhs"
    path.write_text(to_phhs(map(seen_by_one, games)))
    for game, (_, result) in zip(games, replay_file(path), strict=True):
        assert list(result.end.stacks.values()) == [game.hand.stacks[s] for s in game.hand.seats]
        assert list(result.end.shown.values()) == list(game.hand.shown.values())
        assert (result.end.rake, result.mismatch) == (game.hand.rake, False)


def test_an_export_holds_only_the_cards_that_the_viewer_saw():
    for game in (RandomHand(seed).finish() for seed in range(200)):
        played = seen_by_one(game)
        for seat, hole in game.holes.items():
            seen = seat in played.holes or seat in game.hand.shown
            first, second = map(card_text, hole)
            assert (first + second in to_phh(played)) == seen
            assert (f"[{first} {second}]" in tell(played)) == seen


def test_an_unfinished_hand_states_no_finishing_stacks():
    played = side_pot_hand()
    unfinished = replace(played, facts=played.facts[:3])
    assert "finishing_stacks" not in tomllib.loads(to_phh(unfinished))
    assert tell(unfinished).endswith("Waiting for Ann to fold or call 9.50\n")


def test_an_export_says_where_and_when_in_utc():
    fields = tomllib.loads(to_phh(side_pot_hand()))
    assert (fields["variant"], fields["seats"], fields["hand"]) == ("NG", [2, 4, 7], 12)
    assert (fields["month"], fields["day"], str(fields["time"])) == (2, 28, "23:30:00")


def test_names_stay_text():
    played = replace(side_pot_hand(), names={2: NASTY, 4: "\ud800"}, table_name=NASTY)
    fields = tomllib.loads(to_phhs([played]).encode().decode())["1"]
    assert (fields["players"], fields["_table_name"]) == ([NASTY, "\ufffd", ""], NASTY)

    lines = tell(played).split("\n")
    assert len(lines) == len(tell(side_pot_hand()).split("\n"))
    assert all(line.isprintable() for line in lines)
    assert r'Seat 2: Ζωή "x" \ [red]\n[2]\r\x1b[2J\x7f\u202e\U000e0001 has' in lines[2]


def test_a_hand_is_told_as_a_player_reads_it():
    assert tell(side_pot_hand()).splitlines() == [
        "Greek Hold'em, no-limit, blinds 0.50/1.00, in EUR",
        "Hand 12, Table Athens, 2025-02-28 23:30:00 UTC",
        "  Seat 2: Ann has 10.00",
        "  Seat 4: Bo has 50.00 [Kc Kd]",
        "  Seat 7: Player 7 (button) has 80.00",
        "Pre-flop",
        "  Ann posts the small blind, 0.50",
        "  Bo posts the big blind, 1.00",
        "  Player 7 raises to 80.00 and is all-in",
        "  Ann calls 9.50 and is all-in",
        "  Bo calls 49.00 and is all-in",
        "  Player 7 takes back 30.00 uncalled",
        "Showdown",
        "  Player 7 shows [Qc Jc]",
        "  Ann shows [Ac Ad]",
        "  Bo shows [Kc Kd]",
        "Flop [2s 7h 9c], pot 110.00",
        "Turn [2s 7h 9c Td], pot 110.00",
        "River [2s 7h 9c Td 3s], pot 110.00",
        "  Player 7 makes high card [Qc Jc Td 9c 7h]",
        "  Ann makes pair [Ad Ac Td 9c 7h]",
        "  Bo makes pair [Kd Kc Td 9c 7h]",
        "Result",
        "  Ann wins 28.50 from the main pot",
        "  The house rakes 1.50 from the main pot",
        "  Bo wins 78.50 from side pot 1",
        "  The house rakes 1.50 from side pot 1",
        "Stacks",
        "  Ann has 28.50 (+18.50)",
        "  Bo has 78.50 (+28.50)",
        "  Player 7 has 30.00 (-50.00)",
    ]
