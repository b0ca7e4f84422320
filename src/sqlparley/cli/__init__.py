"""The command line. Commands import what they need when they run, so that --help is quick."""

import io
import os
import sys

from sqlparley.cli.commands import app
from sqlparley.errors import DatabaseError, SqlparleyError, UsageError
from sqlparley.text import visible


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="sqlparley")
    except SqlparleyError as error:
        print(f"Error: {visible(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError | DatabaseError) else 1)
    except OSError as error:  # such as a full disk under a redirected stdout
        print(f"Error: {visible(str(error))}", file=sys.stderr)
        os._exit(1)  # a normal exit would try to flush stdout, and fail again
