"""An array of any type. Docstrings give its axes, as in (volume, target)."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
