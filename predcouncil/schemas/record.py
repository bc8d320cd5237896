"""The base of every record, and the hash that keys work."""

import hashlib
import json

from pydantic import BaseModel, ConfigDict
from pydantic_core import to_jsonable_python


class Record(BaseModel):
    """Immutable, and strict about unknown keys, so that a typo is never dropped in silence."""

    # Defaults are validated so that a 1 is the 1.0 that it will be when read back, and hashes the same.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True)


def digest(*parts: object) -> str:
    """A stable 128-bit hash of records and plain values."""
    text = json.dumps(parts, sort_keys=True, default=to_jsonable_python)
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
