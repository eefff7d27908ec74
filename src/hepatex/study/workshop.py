"""Where a command's work is done: its workers, its cache and its progress display."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias, TypeVar

from threadpoolctl import threadpool_limits

from hepatex.core.description import Describer
from hepatex.core.errors import InputError
from hepatex.study.cache import Cache
from hepatex.study.workers import LocalWorkers, Workers

T = TypeVar("T")
PathLike: TypeAlias = str | Path
# Called with a step's title, how many of its parts are done, and how many there are.
Progress: TypeAlias = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Workshop:
    workers: Workers
    cache: Cache
    progress: Progress

    def do(self, title: str, calls: Sequence[Callable[[], T]]) -> list[T]:
        """Every call's result, in the calls' order."""
        results: list[Any] = [None] * len(calls)
        if calls:
            self.progress(title, 0, len(calls))
        for done, (index, result) in enumerate(self.workers.finish(calls), start=1):
            results[index] = result
            self.progress(title, done, len(calls))
        return results

    def caching_for(self, describer: Describer[Any]) -> "Workshop":
        """A user's own code can change unseen, so nothing that it makes is kept."""
        return self if describer.built_in else replace(self, cache=replace(self.cache, keeps=False))


@contextmanager
def open_workshop(
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: PathLike | None = None,
    progress: Progress | None = None,
) -> Iterator[Workshop]:
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs is {jobs}; expected 1 or more. Leave it out to use every core.")
    with ExitStack() as stack:
        if cache is not None:
            store = Cache.lasting(Path(cache))
        else:
            # A cluster shares the working folder, but not this machine's temporary one.
            scratch = TemporaryDirectory(prefix=".hepatex-", dir=Path.cwd() if scheduler else None)
            store = Cache(Path(stack.enter_context(scratch)), keeps=False)
        workers = stack.enter_context(closing(_hire(jobs, scheduler)))
        stack.enter_context(threadpool_limits(1))
        yield Workshop(workers, store, progress or (lambda title, done, total: None))


def _hire(jobs: int | None, scheduler: str | None) -> Workers:
    if scheduler is None:
        return LocalWorkers(jobs)
    from hepatex.study.cluster import Cluster

    return Cluster(scheduler)
