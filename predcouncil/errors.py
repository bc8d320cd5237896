"""The errors that reach users as one message, with no traceback."""


class InputError(Exception):
    """Bad input or usage. The message names the cause and, where there is one, the fix."""


class UnitError(Exception):
    """One item of a job cannot be done, and trying again would not help. The other items go on."""


class MemberError(InputError):
    """This model cannot answer any task, so the whole member fails at once."""


class RayStoppedError(InputError):
    """The job's Ray has died, or never started. No item is to blame, so none is recorded as failed."""


class StallError(InputError):
    """A model server has gone silent. Asking it about the next item would only mean waiting again."""


class CrashError(Exception):
    """An actor died or stopped answering. The coordinator tries its tasks again."""
