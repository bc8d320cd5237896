"""The `predcouncil` command: argument parsing and terminal output only."""

import gc
import json
import os
import signal
import sys
from typing import NoReturn

from predcouncil.actors.session import prepare_process
from predcouncil.cli.commands import app
from predcouncil.errors import InputError
from predcouncil.schemas.names import is_readable

_ARGUMENTS = "PREDCOUNCIL_ARGUMENTS"


def main() -> None:
    arguments, terminated = _arguments(), False

    def terminate(*_: object) -> NoReturn:
        """Stop as on Ctrl-C, since Ray lets no other exception out of a wait."""
        nonlocal terminated
        terminated = True
        # A second one must not cut the clean-up short.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, terminate)
    prepare_process()
    # As stderr does, where the terminal's encoding lacks a letter.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(arguments, prog_name="predcouncil")
    except InputError as error:
        _stop(str(error))
    except OSError as error:
        _stop(f"{error}. Finished work is kept: fix this and run the command again.")
    except MemoryError:
        _stop("Out of memory. Finished work is kept: run the command again with more, or on less input.")
    finally:
        # Python would spend up to a second on collecting what the system is about to free.
        gc.freeze()
        if terminated:
            sys.exit(128 + signal.SIGTERM)


def _arguments() -> list[str]:
    """Ray fails in a process whose command line is not UTF-8, so such a one starts again without it."""
    if not all(map(is_readable, sys.argv[1:])):
        options = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]
        os.execve(
            sys.executable, [sys.executable, *options], os.environ | {_ARGUMENTS: json.dumps(sys.argv[1:])}
        )
    return list(json.loads(os.environ.pop(_ARGUMENTS))) if _ARGUMENTS in os.environ else sys.argv[1:]


def _stop(message: str) -> NoReturn:
    from predcouncil.cli.output import say

    say(f"Error: {message}", stderr=True)
    sys.exit(2)
