"""The command line. It only parses and prints, and imports the rest when a command runs."""

import io
import sys

from hepatex.cli.commands import app
from hepatex.core.collector import collect_seldom
from hepatex.core.errors import InputError, WorkersLost


def main() -> None:
    collect_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may not fit the console's code
    try:
        app(prog_name="hepatex")
    except InputError as error:
        _stop(str(error), 2)
    except WorkersLost as error:
        _stop(str(error), 1)
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        _stop(f"{error.strerror or error}{where}. Put that right and run the command again.", 2)
    except MemoryError:
        _stop("Out of memory. Run the command again with fewer --jobs; it resumes.", 1)


def _stop(message: str, status: int) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
