"""The `predcouncil` command: argument parsing and terminal output only."""

import sqlite3
import sys

from predcouncil.actors.session import restore_home
from predcouncil.cli.commands import app
from predcouncil.errors import InputError


def main() -> None:
    restore_home()
    try:
        app(prog_name="predcouncil")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except (OSError, sqlite3.OperationalError) as error:
        print(f"Error: {error}. Finished work is kept: mend this and run the command again.", file=sys.stderr)
        sys.exit(2)
