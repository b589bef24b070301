"""Figures, saved as the picture that the file's suffix names."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from verify.errors import InputError
from verify.extras import require
from verify.files.output import require_writable, write_atomically
from verify.model.wording import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A user's name is never mathematics, and the same figure always gives the same file.
_STYLE: dict[Any, object] = {"text.parse_math": False, "svg.hashsalt": "verify", "svg.fonttype": "none"}


def require_plottable(path: str | os.PathLike[str]) -> None:
    """Fail now, not after the work that the plot is about."""
    require("matplotlib", "plot", "plotting")
    if Path(path).suffix.lower() not in (".svg", ".png"):
        raise InputError("a plot's file must end in .svg or .png", printable(os.fspath(path)))
    require_writable(path)


@contextmanager
def plot(path: str | os.PathLike[str], width: float, height: float) -> Iterator[Figure]:
    """A figure of so many inches, which is saved if the block ends without an error."""
    require_plottable(path)
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE):
        figure, data = Figure((width, height), layout="constrained"), io.BytesIO()
        yield figure
        figure.savefig(data, format=Path(path).suffix[1:].lower(), metadata={"Date": None})
    write_atomically(path, data.getvalue())
