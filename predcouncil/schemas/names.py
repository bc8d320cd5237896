"""Names of files as text. On Linux a name is any bytes, and those from old archives are often no UTF-8."""

import re

from predcouncil.errors import InputError

# How Python stands in for a byte that it could not decode. No database, table or page can hold these.
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


def is_readable(text: object) -> bool:
    return not _STRAY_BYTE.search(str(text))


def readable(text: object) -> str:
    """With each stray byte as its letter in Windows-1252. For showing and storing: it opens no file."""
    return _STRAY_BYTE.sub(
        lambda byte: byte[0].encode(errors="surrogateescape").decode("cp1252", "replace"), str(text)
    )


def require_readable(model: object) -> None:
    """Tokenizers open no other path."""
    if not is_readable(model):
        raise InputError(f"The path of the model {readable(model)} is not in UTF-8. Rename or move it.")
