"""Side-by-side timing, shared by the benchmarks."""

import os
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

DATA = Path(os.environ.get("HEPATEX_DATA", Path(__file__).parents[2] / "shared" / "data"))


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def compare(title, ours, rival, *, reach=None, rounds=5):
    """Print and return the rival's time over ours: warm, one thread, in turns, best of each."""
    with threadpool_limits(1):
        ours()
        rival()
        times = [(cpu_seconds(ours), cpu_seconds(rival)) for _ in range(rounds)]
    our_time, rival_time = map(min, zip(*times, strict=True))
    ratio = rival_time / our_time
    verdict = "" if reach is None else f" (reach {reach}x: {'met' if ratio >= reach else 'MISSED'})"
    print(
        f"{title}: {our_time * 1e3:.4g} ms against {rival_time * 1e3:.4g} ms, {ratio:.1f}x{verdict}"
    )
    return ratio
