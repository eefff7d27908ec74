"""Writing a file so that an interruption leaves the old one or the new one, never half."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hepatex.core.errors import InputError


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if all goes well.

    It has the same suffixes and does not exist yet, so it gets the usual permissions.
    """
    target = Path(path).resolve()
    ending = "".join(target.suffixes[-2:])[-20:]
    temporary = target.parent / f".{secrets.token_hex(8)}.part{ending}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        if target.is_char_device() or target.is_fifo():  # replacing would destroy it
            target.write_bytes(temporary.read_bytes())
        else:
            temporary.replace(target)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror or error}. "
            "Free some space, close it if it is open elsewhere, or choose another place."
        ) from error
    finally:
        with suppress(OSError):
            temporary.unlink()
