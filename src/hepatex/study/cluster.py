"""Spreading calls over a Dask cluster that shares the files."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from threadpoolctl import threadpool_limits

from hepatex.core.errors import InputError, WorkersLost
from hepatex.study.cache import source_hash
from hepatex.study.workers import Call

try:
    from distributed import Client, KilledWorker
    from distributed.comm.core import CommClosedError
except ImportError:
    raise InputError(
        '--scheduler needs Dask. Install it from the hepatex folder with: pip install ".[cluster]"'
    ) from None

CONNECT_SECONDS = 10
FETCH_SECONDS = 5
NO_WORKER_SECONDS = 60


class Cluster:
    def __init__(self, address: str) -> None:
        self._address = address
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {address}: {error}. Check the address and that "
                "the scheduler is running, or leave out --scheduler to work on this machine."
            ) from None

    def finish(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        waiting = enumerate(calls)
        running: dict[Any, int] = {}
        finished: SimpleQueue[Any] = SimpleQueue()
        try:
            while True:
                # Each call carries its data, so only a few wait on the scheduler at a time.
                for index, call in islice(waiting, max(2 * self._threads() - len(running), 0)):
                    future = self._client.submit(partial(_work, call, source_hash()), pure=False)
                    running[future] = index
                    future.add_done_callback(finished.put)
                if not running:
                    return
                try:
                    done = finished.get(timeout=1)
                except Empty:
                    continue
                yield running.pop(done), self._fetch(done)
        except (KilledWorker, CancelledError, CommClosedError) as error:
            raise self._lost(f"lost its work ({type(error).__name__})") from error

    def close(self) -> None:
        self._client.close()

    def _fetch(self, future: Any) -> Any:
        """A result that was lost with its worker is computed again, if any worker is left."""
        patience = FETCH_SECONDS
        while True:
            try:
                return future.result(timeout=patience)
            except TimeoutError:
                if future.status == "error":
                    raise
                self._threads()
                patience *= 2

    def _threads(self) -> int:
        deadline = time.monotonic() + NO_WORKER_SECONDS
        while time.monotonic() < deadline:
            if self._client.status != "running":
                raise self._lost("has gone")
            try:
                if threads := sum(self._client.nthreads().values()):
                    return int(threads)
            except (OSError, RuntimeError) as error:
                raise self._lost("has gone") from error
            time.sleep(0.2)
        raise self._lost(f"has had no worker for {NO_WORKER_SECONDS} seconds")

    def _lost(self, what: str) -> WorkersLost:
        return WorkersLost(
            f"The cluster at {self._address} {what}. When it is back, run the same command again "
            "to resume."
        )


def _work(call: Call, expected_source: str) -> Any:
    if source_hash() != expected_source:
        raise InputError(
            "A worker of the cluster has another version of hepatex. Install the same on all."
        )
    threadpool_limits(1)
    return call()
