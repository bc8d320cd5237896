"""The base of every record, and the hash that keys work."""

import hashlib
import json
from typing import Any, Self

from pydantic import BaseModel, ConfigDict
from pydantic_core import PydanticSerializationError, to_jsonable_python

from predcouncil.schemas.display import Displayed


class Record(Displayed, BaseModel):
    """Immutable, and strict about unknown keys, so that a typo is never dropped in silence."""

    # Defaults are validated so that a 1 is the 1.0 that it will be when read back, and hashes the same.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True)

    def __str__(self) -> str:
        return repr(self)

    def model_dump_json(self, *, indent: int | None = None, **options: Any) -> str:
        """Pydantic's own JSON cannot hold a path that is not UTF-8. Python's escapes its stray bytes."""
        try:
            return super().model_dump_json(indent=indent, **options)
        except PydanticSerializationError:
            return json.dumps(self.model_dump(mode="json", **options), indent=indent)

    @classmethod
    def model_validate_json(cls, json_data: str | bytes | bytearray, **options: Any) -> Self:
        if "\\udc" in json_data if isinstance(json_data, str) else b"\\udc" in json_data:
            return cls.model_validate(json.loads(json_data), **options)
        return super().model_validate_json(json_data, **options)


def digest(*parts: object) -> str:
    """A stable 128-bit hash of records and plain values."""
    text = json.dumps(parts, sort_keys=True, default=to_jsonable_python)
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
