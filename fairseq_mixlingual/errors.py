"""The one exception that users are meant to see."""


class InputError(ValueError):
    """A file, flag or argument is wrong. The message is one line: where, what, and the cure."""
