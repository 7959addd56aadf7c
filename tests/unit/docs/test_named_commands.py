"""The commands and options that the pages name exist."""

import re

import pytest
import typer.main

from greekholdem.cli.main import app
from tests.support.manual import PAGES, ROOT

PROGRAM = typer.main.get_command(app)


def unknown_in(line):
    """The words of a command line that the program would not know."""
    command, words = PROGRAM, line.split()
    while words and hasattr(command, "commands") and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        if words[0] not in command.commands:
            return words[:1]
        command = command.commands[words.pop(0)]
    known = {"--help", *(name for p in command.params for name in (*p.opts, *p.secondary_opts))}
    return [flag for flag in re.findall(r"(?<![\w-])--[a-z-]+", line) if flag not in known]


def test_a_wrong_command_or_option_is_noticed():
    assert unknown_in("tables list --data room --min-free-seats 1") == []
    assert unknown_in("tables lists") == ["lists"]
    assert unknown_in("tables list --free 1") == ["--free"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page_names_only_commands_and_options_that_exist(page):
    starts = r"(?:^ *|\$ |\$\(|`)greekholdem ([^`|>#)\n]+)"
    lines = re.findall(starts, page.read_text("utf-8"), re.MULTILINE)
    assert {line: unknown for line in lines if (unknown := unknown_in(line))} == {}
