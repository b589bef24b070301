"""Finding ABC, the logic synthesis and verification tool, and reading its answers."""

import os
import re
import shutil
from argparse import ArgumentParser


def find_abc() -> str | None:
    return shutil.which("yosys-abc") or shutil.which("abc")


def add_abc_argument(parser: ArgumentParser) -> None:
    def executable(name: str) -> str:
        return os.path.abspath(shutil.which(name) or parser.error(f"--abc: {name} is not a program that can be run"))

    text = "the ABC program (default: yosys-abc or abc on the PATH)"
    parser.add_argument("--abc", type=executable, default=find_abc(), metavar="PATH", help=text)


def abc_verdict(output: str) -> str:
    """What a proof command printed, as a verdict. ABC's exit code is 0 whatever happens."""
    if re.search(r"was asserted in frame|Networks are NOT EQUIVALENT", output, re.IGNORECASE):
        return "different"
    if re.search(r"Property proved|Networks are equivalent|Explored all reachable states", output):
        return "equivalent"
    return "unknown" if re.search(r"UNDECIDED|No output asserted|Reached", output) else "error"
