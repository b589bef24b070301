"""A file's text."""

import os
from pathlib import Path

from verify.errors import InputError
from verify.model.limits import MOST_FILE_BYTES
from verify.model.wording import printable


def read_text(path: str | os.PathLike[str]) -> str:
    """UTF-8 text without its byte order mark, every line ending as a newline."""
    source = printable(os.fspath(path))
    try:
        if (size := os.stat(path).st_size) > MOST_FILE_BYTES:
            raise InputError(f"the file has {size:,} bytes, past the limit of {MOST_FILE_BYTES >> 20} MiB", source)
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", source) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("this is not UTF-8 text; save the file as UTF-8", source, f"line {line}") from None
