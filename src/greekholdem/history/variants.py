"""PHH's codes for the games that we play.

PHH has none for Greek Hold'em, and a Greek hand filed as Texas would make other readers pay the
wrong player. So the codes that end in G are our own.
"""

from greekholdem.engine import Game, Rules, Structure

VARIANTS = {
    "FG": (Game.GREEK, Structure.LIMIT),
    "PG": (Game.GREEK, Structure.POT_LIMIT),
    "NG": (Game.GREEK, Structure.NO_LIMIT),
    "FT": (Game.TEXAS, Structure.LIMIT),
    "NT": (Game.TEXAS, Structure.NO_LIMIT),
}
_CODES = {kind: code for code, kind in VARIANTS.items()}


def variant_of(rules: Rules) -> str:
    structure = Structure.LIMIT if rules.structure is Structure.CLASSIC else rules.structure
    return _CODES[rules.game, structure]
