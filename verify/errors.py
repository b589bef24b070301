"""The errors that callers are meant to tell apart."""


class InputError(Exception):
    """Bad input or usage. The message gives the file, the place and the cause, as far as they exist."""

    def __init__(self, cause: str, file: str | None = None, place: str | None = None) -> None:
        super().__init__(cause, file, place)
        self.cause, self.file, self.place = cause, file, place

    def __str__(self) -> str:
        return ": ".join(part for part in (self.file, self.place, self.cause) if part)


class InternalError(Exception):
    """A fault of ours, such as a counterexample that does not replay. No verdict is given."""
