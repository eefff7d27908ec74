"""Spreading calls over this machine's cores."""

import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue
from threading import Event, Lock, Thread
from typing import Any, Protocol, TypeAlias

import loky

from hepatex.core.collector import collect_seldom
from hepatex.core.errors import WorkersLost

Call: TypeAlias = Callable[[], Any]
# A call's index, and its result or what it raised.
Outcome: TypeAlias = tuple[int, Any, BaseException | None]

# Work that ends sooner than this is not worth starting a process for.
PATIENCE_SECONDS = 0.4
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)


class Workers(Protocol):
    def finish(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        """Each call's index and result, in the order that they end."""

    def close(self) -> None: ...


class LocalWorkers:
    """This process and `jobs - 1` others, which join in once they have started up.

    So small work never waits for a process, and large work has every core.
    """

    def __init__(self, jobs: int | None) -> None:
        self._lanes = (jobs or loky.cpu_count()) - 1
        self._processes: dict[int, Any] = {}
        self._starting = Lock()
        self._closed = Event()
        self._start_at = time.monotonic() + PATIENCE_SECONDS

    def finish(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        waiting = deque(enumerate(calls))
        finished: SimpleQueue[Outcome] = SimpleQueue()
        for lane in range(min(self._lanes, len(calls) - 1)):
            Thread(target=self._feed, args=(lane, waiting, finished), daemon=True).start()
        try:
            for _ in calls:
                if finished.empty() and (claimed := _claim(waiting)):
                    yield claimed[0], claimed[1]()
                    continue
                index, result, error = finished.get()
                if isinstance(error, loky.BrokenProcessPool):
                    raise WorkersLost(
                        "A worker process was killed, most likely for lack of memory. Run the "
                        "same command again to resume, perhaps with fewer --jobs."
                    ) from error
                if error is not None:
                    raise error
                yield index, result
        finally:
            waiting.clear()

    def close(self) -> None:
        with self._starting:
            self._closed.set()
            for process in self._processes.values():
                process.shutdown(kill_workers=True)

    def _feed(
        self, lane: int, waiting: deque[tuple[int, Call]], finished: SimpleQueue[Outcome]
    ) -> None:
        self._closed.wait(self._start_at - time.monotonic())
        try:
            with self._starting:
                if self._closed.is_set() or not waiting:
                    return
                if lane not in self._processes:
                    self._processes[lane] = loky.ProcessPoolExecutor(
                        1, initializer=_follow, initargs=(os.getpid(),), env=ONE_THREAD
                    )
                in_use = [name for name in list(sys.modules) if name.startswith("hepatex.")]
                ready = self._processes[lane].submit(_import_all, in_use)
            ready.result()
        except (
            AssertionError,
            OSError,
            RuntimeError,
        ):  # it holds no call yet, so the others carry on
            return
        while claimed := _claim(waiting):
            try:
                finished.put((claimed[0], self._processes[lane].submit(claimed[1]).result(), None))
            except BaseException as error:
                finished.put((claimed[0], None, error))
                return


def _claim(waiting: deque[tuple[int, Call]]) -> tuple[int, Call] | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None


def _import_all(modules: list[str]) -> None:
    collect_seldom()
    for module in modules:
        import_module(module)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        Thread(target=watch, daemon=True).start()
