"""Decode a request's image, for the engines that accept one."""

from io import BytesIO

from PIL import Image

from predcouncil.errors import UnitError


def open_image(content: bytes) -> Image.Image:
    try:
        return Image.open(BytesIO(content)).convert("RGB")
    except (OSError, Image.DecompressionBombError) as error:
        raise UnitError(f"the image cannot be read: {error}") from error
