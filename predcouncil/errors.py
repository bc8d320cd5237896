"""The errors that reach users as one message, with no traceback."""


class InputError(Exception):
    """Bad input or usage. The message names the cause and, where there is one, the fix."""


class UnitError(Exception):
    """One item of a job cannot be done, and trying again would not help. The other items go on."""
