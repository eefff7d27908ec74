"""Timing whole commands, with the memory of all their processes."""

import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

HEPATEX = Path(sys.executable).with_name("hepatex")


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float
    megabytes: float

    def __str__(self):
        return (
            f"{self.seconds:.1f} s ({self.processor_seconds:.0f} s of CPU), {self.megabytes:.0f} MB"
        )


def measure(*command):
    """Wall time, and the highest sampled sum of resident memory."""
    start, peak, used = time.perf_counter(), 0, {}
    process = psutil.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            used |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
        # Sampled seldom in long commands, so that watching takes no core from them.
        time.sleep(min((time.perf_counter() - start) / 100, 0.25))
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - start, sum(used.values()), peak / 1e6)


def best_seconds(*commands, rounds=5):
    """Each command's best wall time, taking turns."""

    def seconds(command):
        start = time.perf_counter()
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        return time.perf_counter() - start

    times = [list(map(seconds, commands)) for _ in range(rounds)]
    return list(map(min, zip(*times, strict=True)))
