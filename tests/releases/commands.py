"""All that the command line offers."""

import typer

from greekholdem.cli.main import app


def offered(command=None, path="greekholdem"):
    """A line for each command, for each of its flags, and for each position of an argument."""
    command = command or typer.main.get_command(app)
    yield path
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    yield from (f"{path} <{position}>" for position, _ in enumerate(arguments, 1))
    for option in command.params:
        if option not in arguments:
            yield from (f"{path} {flag}" for flag in (*option.opts, *option.secondary_opts))
    for name, below in getattr(command, "commands", {}).items():
        yield from offered(below, f"{path} {name}")
