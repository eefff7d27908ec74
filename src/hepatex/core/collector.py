"""Garbage collection for processes that hepatex owns."""

import atexit
import gc


def collect_seldom() -> None:
    """Sweeping the numeric libraries' objects, at import and at exit, slows a short command."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
