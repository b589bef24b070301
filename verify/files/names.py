"""What every kind of file asks of a name."""

import re

_SURROGATE = re.compile("[\ud800-\udfff]")


def name_fault(name: str) -> str | None:
    """Why this cannot be a name, if it cannot."""
    if not name:
        return "a name cannot be empty"
    if _SURROGATE.search(name):
        return "a name cannot hold half of a surrogate pair"
    return None
