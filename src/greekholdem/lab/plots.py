"""The report's plots, as SVG."""

import math
from html import escape

from greekholdem.lab.battery import Bars, Grid

WIDTH, HEIGHT = 480, 270
LEFT, TOP, BOTTOM = 52, 12, 46
MAX_LABELS = 10
FULL_COLOUR_SCORE = 4


def svg(plot: Bars | Grid, title: str) -> str:
    shapes = _bars(plot) if isinstance(plot, Bars) else _grid(plot)
    head = f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{escape(title)}">'
    return f"{head}{''.join(shapes)}</svg>"


def _bars(bars: Bars) -> list[str]:
    rows = list(zip(bars.labels, bars.observed, bars.expected, strict=True))
    if not bars.log_scale:  # where the empty tails would take most of the width
        filled = [index for index, (_, seen, due) in enumerate(rows) if seen or due >= 0.5] or [0]
        rows = rows[filled[0] : filled[-1] + 1]
    highest = max(1, *bars.observed, *bars.expected)
    ticks = _ticks(highest, bars.log_scale)
    scale = math.log1p if bars.log_scale else float
    floor, step = HEIGHT - BOTTOM, (WIDTH - LEFT - 8) / len(rows)

    def y(value: float) -> float:
        return floor - (floor - TOP) * scale(value) / scale(ticks[-1])

    shapes = [_text((LEFT + WIDTH) / 2, HEIGHT - 6, bars.axis)]
    for tick in ticks:
        shapes.append(f'<path class="rule" d="M{LEFT} {y(tick):.1f}H{WIDTH}"/>')
        shapes.append(_text(LEFT - 5, y(tick) + 3, f"{tick:,}", "end"))
    for index, (label, seen, due) in enumerate(rows):
        x, width = LEFT + (index + 0.1) * step, 0.8 * step
        shapes.append(
            f'<rect class="seen" x="{x:.1f}" y="{y(seen):.1f}" width="{width:.1f}"'
            f' height="{floor - y(seen):.1f}"><title>{escape(label)}: {seen:,} seen,'
            f" {due:,.1f} expected</title></rect>"
            f'<path class="due" d="M{x:.1f} {y(due):.1f}h{width:.1f}"/>'
        )
        if index % math.ceil(len(rows) / MAX_LABELS) == 0:
            for line, words in enumerate(label.split(" ", 1)):
                shapes.append(_text(x + width / 2, floor + 14 + 11 * line, words))
    return shapes


def _ticks(highest: float, log_scale: bool) -> list[int]:
    if log_scale:
        return [0, *(10**power for power in range(1, int(math.log10(highest)) + 2))]
    unit = 10 ** max(0, math.floor(math.log10(highest / 5)))
    step = next(unit * size for size in (1, 2, 5, 10) if 5 * unit * size >= highest)
    return [step * index for index in range(math.ceil(highest / step) + 1)]


def _grid(grid: Grid) -> list[str]:
    size = len(grid.scores)
    width, height = 7, 4
    shapes = []
    for position, scores in enumerate(grid.scores):
        for value, score in enumerate(scores):
            shapes.append(
                _cell(LEFT + position * width, TOP + value * height, width, height, score)
            )
    for mark in range(0, size, 10):
        shapes.append(_text(LEFT + (mark + 0.5) * width, TOP + size * height + 14, str(mark)))
        shapes.append(_text(LEFT - 5, TOP + mark * height + 6, str(mark), "end"))
    for row, score in enumerate(range(FULL_COLOUR_SCORE, -FULL_COLOUR_SCORE - 1, -1)):
        x, y = LEFT + size * width + 12, TOP + 23 * row
        shapes += _cell(x, y, 10, 23, score), _text(x + 14, y + 15, f"{score:+} sd", "start")
    shapes.append(_text(LEFT + size * width / 2, HEIGHT - 6, "position (across) and value (down)"))
    return shapes


def _cell(x: int, y: int, width: int, height: int, score: float) -> str:
    kind, strength = "over" if score > 0 else "under", min(1, abs(score) / FULL_COLOUR_SCORE)
    return f'<path class="{kind}" d="M{x} {y}h{width}v{height}H{x}" opacity="{strength:.2f}"/>'


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'
