"""A study's output folder: one writer at a time, and its files appear only when all are whole."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from hepatex.core.errors import InputError

RESULTS = "results.json"  # the last file to arrive
OUTPUTS = (
    *("report.html", "predictions.csv", "test-predictions.csv", RESULTS),
    *("models/*.hepatex", "tables/scores.csv"),
)
DRAFT = ".draft"  # still being written
READY = ".ready"  # whole, and being moved into place


@contextmanager
def claim_folder(out: Path, sheets: Sequence[Path], *, overwrite: bool) -> Iterator[Path]:
    """Yield a folder to write to. Its files move to `out` if all goes well."""
    for name in OUTPUTS:
        if any(file.samefile(sheet) for file in out.glob(name) for sheet in sheets):
            raise InputError(f"The study would replace its own sheet, {out / name}. Rename that.")
    try:
        out.mkdir(parents=True, exist_ok=True)
        lock = FileLock(out / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another hepatex command is writing to {out}. Wait for it, or choose another --out."
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot write to the folder {out}: {error.strerror}. Choose another --out."
        ) from None
    with lock:
        _publish(out)
        taken = [name for name in OUTPUTS if any(out.glob(name))]
        if taken and not overwrite:
            raise InputError(
                f"{out} already holds a study ({', '.join(taken)}). Choose another --out, or "
                "replace it with --overwrite."
            )
        draft = out / DRAFT
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            yield draft
            _remove_outdated(out, draft)
            draft.rename(out / READY)
            _publish(out)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def belongs_to_a_study(path: Path) -> bool:
    return any(path.resolve() in _files_of_study(folder) for folder in path.resolve().parents[:2])


def files_in(folder: Path) -> list[str]:
    found = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in found)


def _publish(out: Path) -> None:
    """Move a whole study into place. This also completes a move that was cut short."""
    ready = out / READY
    for name in sorted(files_in(ready), key=lambda name: name == RESULTS):
        (out / name).parent.mkdir(exist_ok=True)
        (ready / name).replace(out / name)
    shutil.rmtree(ready, ignore_errors=True)


def _files_of_study(out: Path) -> set[Path]:
    """What the study in a folder wrote, by its own account."""
    try:
        names = [RESULTS, *json.loads((out / RESULTS).read_bytes())["files"]]
        files = {(out / name).resolve() for name in names}
    except (OSError, ValueError, LookupError, TypeError):
        return set()
    return {file for file in files if file.is_relative_to(out.resolve())}


def _remove_outdated(out: Path, draft: Path) -> None:
    """Delete what the previous study wrote and this one does not, but none of the user's files."""
    for file in _files_of_study(out) - {(out / name).resolve() for name in files_in(draft)}:
        file.unlink(missing_ok=True)
