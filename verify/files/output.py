"""Writing files so that none is ever left half written."""

import os
from contextlib import suppress
from pathlib import Path

from verify.errors import InputError
from verify.model.wording import printable


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Afterwards the file holds either all of the data or what it held before."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # Renaming would replace a device or a pipe instead of writing to it.
            Path(path).write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
        raise InputError(f"cannot be written: {cause}", printable(os.fspath(path))) from None


def _replace(target: Path, data: bytes) -> None:
    draft = target.parent / f".verify-{os.urandom(8).hex()}.tmp"
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                draft.chmod(target.stat().st_mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
