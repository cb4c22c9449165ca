"""The errors and warnings that a user can cause."""


class SlmgError(ValueError):
    """A user's mistake. The message is one line that names the file or option, and the cause."""


class SlmgWarning(UserWarning):
    """The request was carried out, but the result may not be what the user meant."""
