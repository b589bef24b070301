"""Finding ABC, the logic synthesis and verification tool."""

import shutil
from argparse import ArgumentParser


def find_abc() -> str | None:
    return shutil.which("yosys-abc") or shutil.which("abc")


def add_abc_argument(parser: ArgumentParser) -> None:
    def executable(name: str) -> str:
        return shutil.which(name) or parser.error(f"--abc: {name} is not a program that can be run")

    text = "the ABC program (default: yosys-abc or abc on the PATH)"
    parser.add_argument("--abc", type=executable, default=find_abc(), metavar="PATH", help=text)
