"""Size limits on papers. Each is far above any real paper."""

MAX_FILE_BYTES = 500 * 2**20
MAX_TEXT_BYTES = 20 * 2**20
MAX_PAGES = 2000
MAX_SCANNED_PAGES = 200
MAX_IMAGE_PIXELS = 500_000_000


def too_large(name: str, size: int) -> str | None:
    """Why a file of this size is refused, if it is."""
    limit = MAX_FILE_BYTES if name.lower().endswith(".pdf") else MAX_TEXT_BYTES
    return f"the file is over the limit of {limit >> 20} MB" if size > limit else None
