"""The certificate checker. It shares no code with the engines, searches for no proof, and trusts no certificate."""

from typing import NamedTuple


class Judgement(NamedTuple):
    fault: str | None
    """None if the certificate is accepted."""
    bound: int | None = None
    """Of the claim that it proves; None is all rounds."""
    other_pairing: bool = False
    """It says that it was made for ports that correspond differently."""
