"""Writing files so that none is ever left half written."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from verify.errors import InputError
from verify.model.wording import printable


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Afterwards the file holds either all of the data or what it held before."""
    with _explained(path):
        if _is_special(path):
            Path(path).write_bytes(data)
            return
        target = Path(os.path.realpath(path))
        with _draft_of(target) as draft:
            with draft.open("xb") as file:
                with suppress(FileNotFoundError):
                    draft.chmod(target.stat().st_mode)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)


def require_writable(path: str | os.PathLike[str]) -> None:
    """Fail as `write_atomically` would, before the work that makes the data. Changes nothing."""
    with _explained(path):
        target = Path(os.path.realpath(path))
        if target.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
        if _is_special(path):
            _require_permission(Path(path))
            return
        with _draft_of(target) as draft:
            draft.touch(exist_ok=False)


def _is_special(path: str | os.PathLike[str]) -> bool:
    """Renaming would replace a device or a pipe instead of writing to it."""
    return os.path.exists(path) and not os.path.isfile(path)


def _require_permission(target: Path) -> None:
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    # A rename asks only the folder's permission.
    _require_permission(target)
    draft = target.parent / f".verify-{os.urandom(8).hex()}.tmp"
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _explained(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
        raise InputError(f"cannot be written: {cause}", printable(os.fspath(path))) from None
