"""Work on a Dask cluster. This process never imports Dask, so it stays safe to fork."""

import pickle
from collections.abc import Callable, Generator, Iterable
from functools import partial
from typing import Any, Self

from verify.errors import InputError
from verify.extras import require
from verify.workers import Died, Raised, Returned, Send, WorkerLost
from verify.workers.interpreter import Interpreter
from verify.workers.version import code_version

_TICK_SECONDS = 0.1


class Cluster:
    """Connects when it is first used. The cluster stops our work when the connection ends, however it ends."""

    def __init__(self, address: str) -> None:
        require("distributed", "dask", "--scheduler")
        # Dask would start a cluster of its own.
        if not address.strip():
            raise InputError("--scheduler needs an address, such as tcp://HOST:8786")
        self._address = address.strip()
        self._client: Interpreter | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._disconnect()

    def check(self) -> None:
        """Raises `InputError` unless the scheduler answers. This waits for no worker, since all may be busy."""
        list(self.map_unordered(bool, ()))

    def map_unordered[Item, Answer](
        self, function: Callable[[Item], Answer], items: Iterable[Item]
    ) -> Generator[tuple[Item, Answer]]:
        """Like `workers.map_unordered`, but the function and the items must pickle."""
        for item, ending in self.endings(function, items):
            if not isinstance(ending, Returned):
                raise ending.error if isinstance(ending, Raised) else WorkerLost()
            yield item, ending.value

    def endings[Item](
        self, function: Callable[[Item], object], items: Iterable[Item], tick: Callable[[], None] = lambda: None
    ) -> Generator[tuple[Item, Returned | Raised | Died]]:
        """How each call ended, as they come. Items are taken only as the cluster has room for them."""
        client = self._client = self._client or Interpreter()
        client.start(partial(_dispatch, self._address, code_version()))
        waiting, running = enumerate(items), dict[int, Item]()
        try:
            while True:
                while not client.connection.poll(_TICK_SECONDS):
                    tick()
                match client.receive():
                    case None if (following := next(waiting, None)) is not None:
                        number, running[number] = following
                        client.send((number, pickle.dumps(partial(function, running[number]))))
                    case None:
                        client.send(None)
                    case (int(number), bytes(ending)):
                        yield running.pop(number), pickle.loads(ending)
                    case Returned():
                        return
                    case Raised(error):
                        raise error
                    case _:
                        raise WorkerLost
        except BaseException:
            self._disconnect()
            raise

    def _disconnect(self) -> None:
        if self._client is not None:
            self._client.kill()
            self._client = None


def _dispatch(address: str, version: str, send: Send, receive: Callable[[], Any]) -> None:
    from verify.workers.dask_client import dispatch

    dispatch(address, version, send, receive)
