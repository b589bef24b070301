"""Handing calls to a Dask scheduler. This runs in an interpreter of its own."""

import logging
import pickle
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client, KilledWorker

from verify.errors import InputError
from verify.model.wording import printable
from verify.workers import Died, Send
from verify.workers.dask_worker import run_call

_CONNECT_SECONDS = 5
_WORKERLESS_SECONDS = 30
_LOOK_SECONDS = 1.0
_CALLS_A_THREAD = 4


def dispatch(address: str, version: str, send: Send, receive: Callable[[], tuple[int, bytes] | None]) -> None:
    """Sends None to ask for a numbered call, until it gets None, and sends each number with its pickled ending."""
    client, source = _connected(address), printable(address)
    running, finished = dict[Any, int](), SimpleQueue[Any]()
    has_more, threads, next_look, last_staffed = True, 0, 0.0, time.monotonic()
    while has_more or running:
        if (now := time.monotonic()) >= next_look:
            next_look = now + _LOOK_SECONDS
            with _connection(source):
                threads = sum(client.nthreads().values())
            if threads:
                last_staffed = now
            elif now > last_staffed + _WORKERLESS_SECONDS:
                raise InputError(f"the scheduler has had no worker for {_WORKERLESS_SECONDS} s", source)
        while has_more and len(running) < _CALLS_A_THREAD * (threads + 1):
            send(None)
            if (call := receive()) is None:
                has_more = False
            else:
                with _connection(source):
                    future = client.submit(run_call, version, call[1], pure=False)
                running[future] = call[0]
                future.add_done_callback(finished.put)
        try:
            future = finished.get(timeout=_LOOK_SECONDS if running else 0)
            ending = _ending(future, source)
        except Empty:
            continue
        except TimeoutError:
            # Its worker died before the answer was fetched, so Dask computes it again.
            future.add_done_callback(finished.put)
            continue
        send((running.pop(future), ending))
        future.release()


@cache
def _connected(address: str) -> Any:
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except Exception as error:
        cause = f"no Dask scheduler answers at this address ({printable(str(error.__cause__ or error))})"
        raise InputError(cause, printable(address)) from None


@contextmanager
def _connection(source: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        raise InputError("the connection to the scheduler was lost", source) from None


def _ending(future: Any, source: str) -> bytes:
    try:
        ending: bytes = future.result(timeout=_WORKERLESS_SECONDS)
    except KilledWorker:
        return pickle.dumps(Died())
    except InputError, TimeoutError:
        raise
    except Exception as error:
        if future.cancelled():
            raise InputError("the connection to the scheduler was lost, or it cancelled the work", source) from None
        cause = f"the cluster cannot run our work ({printable(repr(error))}); install this verify on all its machines"
        raise InputError(cause, source) from None
    return ending
