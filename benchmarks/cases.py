"""Folders that hold a pair and the verdict it should get."""

import hashlib
import json
from argparse import ArgumentParser
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

from verify.api.pairs import load_pair
from verify.simulate.replay import Difference, replay

REPOSITORY = Path(__file__).resolve().parent.parent
EXAMPLES = REPOSITORY / "cases"

_MOST_REPLAYED_ROUNDS = 100_000


@dataclass(frozen=True)
class Case:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def network(self) -> Path:
        return self.folder / "net.json"

    @property
    def program(self) -> Path:
        return self.folder / "prog.bnl"

    @cached_property
    def expected(self) -> dict[str, Any]:
        return dict(json.loads((self.folder / "expected.json").read_bytes()))

    @cached_property
    def key(self) -> str:
        """Tells apart cases of one name, and changes with the files."""
        return f"{self.name} {hashlib.sha256(self.network.read_bytes() + self.program.read_bytes()).hexdigest()[:12]}"

    def replay_witness(self) -> Difference | None:
        if "witness" not in self.expected:
            return None
        pair = load_pair(self.network, self.program)
        given = zip(pair.inputs, self.expected["witness"], strict=True)
        codes = [link.number.round(Fraction(value)) if link.number else int(value) for link, value in given]
        return replay(pair, codes, None, _MOST_REPLAYED_ROUNDS).difference

    def right_verdicts(self, bound: int | None) -> set[str]:
        """A witness is taken to show the earliest difference, and the network to give output n in round n - 1."""
        if self.expected["verdict"] == "equivalent":
            return {"equivalent"} if bound is None else {"equivalent", "bounded"}
        is_later = bound is not None and self.expected["witness_differs_at_output"] - 1 > bound
        return {"bounded"} if is_later else {"different"}


def find_cases(folders: Iterable[Path]) -> list[Case]:
    """Each folder is a case or a folder of cases."""
    cases = []
    for folder in folders:
        if not (found := sorted([*folder.glob("expected.json"), *folder.glob("*/expected.json")])):
            raise ValueError(f"{folder} holds no case: there is no expected.json in it or in its folders")
        cases += [Case(path.parent.resolve()) for path in found]
    return list(dict.fromkeys(cases))


def add_case_arguments(parser: ArgumentParser) -> None:
    text = "cases, or folders of cases (default: the examples)"
    parser.add_argument("folders", type=Path, nargs="*", default=[EXAMPLES], metavar="FOLDER", help=text)
    parser.add_argument("--only", nargs="+", default=["*"], metavar="NAME", help="these cases only; * is a wildcard")


def chosen_cases(parser: ArgumentParser, folders: Iterable[Path], patterns: Iterable[str]) -> list[Case]:
    try:
        cases = find_cases(folders)
    except ValueError as error:
        parser.error(str(error))
    matches = {pattern: [case for case in cases if fnmatchcase(case.name, pattern)] for pattern in patterns}
    if unmatched := [pattern for pattern, matched in matches.items() if not matched]:
        parser.error(f"--only: no case is named {unmatched[0]}")
    return [case for case in cases if any(case in matched for matched in matches.values())]
