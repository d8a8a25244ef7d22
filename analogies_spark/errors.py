"""The one exception that users are meant to see."""


class AnalogiesError(Exception):
    """A fault that the user can mend. Its message is one line: the cause, then the remedy."""
