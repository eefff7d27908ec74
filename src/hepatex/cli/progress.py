"""Progress: bars on a terminal, plain lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SECONDS_BETWEEN_LINES = 10


@contextmanager
def show_progress() -> Iterator[Callable[[str, int, int], None]]:
    try:
        if sys.stderr.isatty():
            yield from _bars()
        else:
            yield _Lines()
    except KeyboardInterrupt:
        print("Interrupted. The same command takes up whatever was cached.", file=sys.stderr)
        raise


def _bars() -> Iterator[Callable[[str, int, int], None]]:
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
    ) as bars:

        def update(title: str, done: int, total: int) -> None:
            task = bars.add_task(title, total=total) if done == 0 else bars.task_ids[-1]
            bars.update(task, completed=done)

        yield update


class _Lines:
    def __init__(self) -> None:
        self._last = 0.0

    def __call__(self, title: str, done: int, total: int) -> None:
        if done == 0 or time.monotonic() - self._last > SECONDS_BETWEEN_LINES:
            self._last = time.monotonic()
            print(f"{title}: {done / total:.0%}" if done else title, file=sys.stderr, flush=True)
