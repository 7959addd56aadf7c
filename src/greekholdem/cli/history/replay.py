"""`greekholdem replay`: play PHH hand histories through the engine."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from greekholdem.engine import Turn, shown_category
from greekholdem.history import HistoryError, Replayed, printable, replay_file, tell
from greekholdem.history.amounts import known


def replay(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Hand histories: .phh or .phhs.")
    ],
    as_json: Annotated[
        bool, typer.Option("--json", help="One line of JSON for each hand.")
    ] = False,
) -> None:
    """Replay PHH hand histories through the engine. Exits 1 on any error or mismatch."""
    counts: Counter[str] = Counter()
    for file in files:
        for name, result in replay_file(Path(file)):
            counts[_verdict(result)] += 1
            if as_json:
                _write(json.dumps({"file": file, "hand": name, **_fields(result)}))
            else:
                _write(_story(file if name is None else f"{file} [{name}]", result))
    if not as_json:
        _write(", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items())))
    if counts["refused"] or counts["mismatched"]:
        raise typer.Exit(1)


def _verdict(result: Replayed | HistoryError) -> str:
    if isinstance(result, HistoryError):
        return "refused"
    if result.mismatch:
        return "mismatched"
    if result.played.voided:
        return "voided"
    return "finished" if result.end.due is None else "waiting"


def _fields(result: Replayed | HistoryError) -> dict[str, object]:
    if isinstance(result, HistoryError):
        return {"error": str(result)}
    end = result.end
    unit: int = 10**result.played.decimals

    def amount(chips: int | None) -> float | None:
        if (chips := known(chips)) is None:
            return None
        return chips / unit if chips % unit else chips // unit

    stacks, nets = list(map(amount, result.stacks)), list(map(amount, result.nets))
    fields: dict[str, object]
    if result.played.voided:
        fields = {"finishing_stacks": stacks, "net": nets, "rake": 0, "shown": [], "voided": True}
    elif isinstance(turn := end.due, Turn):
        fields = {
            "to_act": turn.seat,
            "call": amount(turn.call),
            "min_raise_to": amount(turn.min_raise_to),
            "max_raise_to": amount(turn.max_raise_to),
        }
    else:
        made = {
            seat: None if result.played.stand_ins else shown_category(end, seat)
            for seat in end.shown
        }
        fields = {
            "finishing_stacks": stacks,
            "net": nets,
            "rake": amount(end.rake),
            "shown": [
                {"player": seat, "category": category.name.lower() if category else None}
                for seat, category in made.items()
            ],
        }
    if result.played.tournament_id:
        fields |= {"tournament_id": result.played.tournament_id, "level": result.played.level}
    if result.warnings:
        fields["warnings"] = result.warnings
    return fields | {"mismatch": True} if result.mismatch else fields


def _story(place: str, result: Replayed | HistoryError) -> str:
    if isinstance(result, HistoryError):
        return printable(f"{place}: error: {result}") + "\n"
    story = f"{printable(place)}\n{tell(result.played)}"
    if result.mismatch:
        stated = ", ".join("inf" if stack is None else str(stack) for stack in result.stated or ())
        story += f"Mismatch: the file's finishing_stacks are [{stated}]\n"
    return story + "".join(f"Warning: {printable(warning)}\n" for warning in result.warnings)


def _write(text: str) -> None:
    # A name that the terminal's encoding lacks must not stop the replay.
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding) + "\n")
