"""The soak, as the picture in docs/performance.md."""

from pathlib import Path
from typing import Any

import pygal
from pygal.style import CleanStyle


def draw_soak(soak: dict[str, Any], file: Path) -> None:
    chart = pygal.XY(
        title="Memory under full load",
        x_title="Minutes",
        y_title="MiB",
        width=760,
        height=340,
        show_dots=False,
        include_x_axis=True,
        js=(),
        style=CleanStyle(background="white", font_family="sans-serif"),
    )
    for kind, sizes in soak["memory_mib"].items():
        chart.add(kind, [(n * soak["spell_s"] / 60, size) for n, size in enumerate(sizes, 1)])
    chart.render_to_file(str(file))
