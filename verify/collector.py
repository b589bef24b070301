"""Keeping Python's cycle collector out of the way."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_rarely() -> None:
    """For a process of our own. It makes millions of objects and hardly any cycles."""
    gc.set_threshold(200_000, 100, 1000)


@contextmanager
def collector_paused() -> Iterator[None]:
    """A reader makes millions of objects and no cycles, and the collector would walk them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
