"""The `predcouncil` command: argument parsing and terminal output only."""

import gc
import sys
from typing import NoReturn

from predcouncil.actors.session import settle_in
from predcouncil.cli.commands import app
from predcouncil.errors import InputError


def main() -> None:
    settle_in()
    # As stderr does, where the terminal's encoding lacks a letter.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="predcouncil")
    except InputError as error:
        _stop(str(error))
    except OSError as error:
        _stop(f"{error}. Finished work is kept: mend this and run the command again.")
    except MemoryError:
        _stop("Out of memory. Finished work is kept: run the command again with more, or on less input.")
    finally:
        # Python would spend up to a second on collecting what the system is about to free.
        gc.freeze()


def _stop(message: str) -> NoReturn:
    from predcouncil.cli.output import say

    say(f"Error: {message}", stderr=True)
    sys.exit(2)
