"""Cases on a cluster. Each travels with its files, and runs there as it would here."""

import json
import os
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from verify.suite.case import Case, Outcome, Status
from verify.suite.local import run_locally
from verify.suite.reads import files_read, real_place
from verify.workers import Raised, Returned
from verify.workers.cluster import Cluster


class _Parcel(NamedTuple):
    case: Case
    files: dict[str, bytes]
    """By absolute path, as the case names them."""


def run_remotely(
    cases: Sequence[Case], address: str, jobs: int, wants_pages: bool, tick: Callable[[], None]
) -> Generator[Outcome]:
    """A case whose files cannot be listed runs here, afterwards."""
    by_name, staying = {case.name: case for case in cases}, list[Case]()

    def parcels() -> Iterator[_Parcel]:
        for case in cases:
            if (files := files_read(case)) is None:
                staying.append(case)
            else:
                yield _Parcel(case.moved(real_place), {real_place(path): data for path, data in files.items()})

    with Cluster(address) as cluster:
        for parcel, ending in cluster.endings(partial(_run_parcel, wants_pages), parcels(), tick):
            case = by_name[parcel.case.name]
            match ending:
                case Returned(outcome):
                    yield replace(outcome, case=case)
                case Raised(error):
                    yield Outcome(case, Status.CRASHED, f"its worker could not run it: {error!r}")
                case _:
                    yield Outcome(case, Status.CRASHED, "its worker crashed or was killed")
    yield from run_locally(staying, jobs, wants_pages, tick)


def _run_parcel(wants_page: bool, parcel: _Parcel) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="verify-") as root:
        for path, data in parcel.files.items():
            os.makedirs(root + os.path.dirname(path), exist_ok=True)
            Path(root + path).write_bytes(data)
        (outcome,) = run_locally([parcel.case.moved(lambda path: root + path)], 1, wants_page)
    # Reports name the user's files, and not the copies.
    texts = {name: getattr(outcome, name) for name in ("message", "result", "text", "page")}
    return replace(outcome, **json.loads(json.dumps(texts).replace(json.dumps(root)[1:-1], "")))
