"""docs/console.md maps every command."""

import re

import typer

from greekholdem.cli.main import app
from greekholdem.web.console import MENU
from tests.support.manual import ROOT

TABLE = (ROOT / "docs/console.md").read_text().partition("## Commands and their pages")[2]


def commands(group, words=()):
    if not hasattr(group, "list_commands"):
        yield words
        return
    context = group.make_context("greekholdem", [], resilient_parsing=True)
    for name in group.list_commands(context):
        yield from commands(group.get_command(context, name), (*words, name))


def mapped():
    """A row's first cell names commands. A bare word is in the same group as the one before."""
    for first in re.findall(r"^\| (`.*?) \|", TABLE, re.M):
        for part in first.split(";"):
            (*group, name), *others = (text.split() for text in re.findall("`(.*?)`", part))
            yield from ((*group, *last) for last in ([name], *others))


def test_the_table_has_every_command_and_no_other():
    assert set(mapped()) == set(commands(typer.main.get_command(app)))


def test_the_pages_that_it_names_are_in_the_menu():
    named = set(re.findall(r"\*\*(.*?)\*\*", TABLE))
    assert named <= {label for group in MENU.values() for label in group}
    assert len(named) > 15
