"""The one error that the local stack shows to people."""


class StackError(Exception):
    """The stack cannot do what was asked. The message is one line that names the cause."""
