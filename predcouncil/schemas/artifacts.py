"""What the store holds about files."""

from predcouncil.schemas.record import Record


class Arrays(Record):
    """A large result: a file in the job's folder, with what the user should know about it."""

    file: str
    remark: str = ""


class Fingerprint(Record):
    sha256: str
