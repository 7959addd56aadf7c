"""The back office's commands that go to the table service."""

import typer

from greekholdem.cli import dumping, halts, room, site
from greekholdem.cli.dispute import dispute
from greekholdem.cli.hand_feed import hand_feed

_PANEL = "Back office"


def add_to(app: typer.Typer) -> None:
    for command in (room.rake, dispute, hand_feed, site.staff_log):
        app.command(rich_help_panel=_PANEL)(command)
    groups = {
        "tables": room.tables,
        "templates": room.templates,
        "site": site.site,
        "names": site.names,
        "halts": halts.app,
        "dumping": dumping.app,
    }
    for name, group in groups.items():
        app.add_typer(group, name=name, rich_help_panel=_PANEL)
