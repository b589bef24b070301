"""Kill workers, fill the disk and cap memory while commands run. Exits 1 on a wrong verdict or a half-written file."""

import argparse
import gzip
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from random import Random
from xml.etree import ElementTree

import psutil

from benchmarks.cases import EXAMPLES
from benchmarks.markdown import table

COMMANDS = {
    "equiv, equivalent": ("equiv {0}/fp8-rnn/net.json {0}/fp8-rnn/prog.bnl --certificate a.cert --report a.html", 0),
    "equiv, different": (
        "equiv {0}/fp8-needle/net.json {0}/fp8-needle/prog.bnl --save a.json --report a.html --explain 0.2",
        1,
    ),
    "delay": ("delay {0}/xor/net.json {0}/xor/prog.bnl", 0),
    "compile": ("compile {0}/xor/net.json --flat --check -o a.bnl", 0),
    "suite": ("suite {0}/xor {0}/fp8-rnn --junit a.xml --html pages", 0),
}
"""Each with its exit code."""
OUTCOMES = ("right verdict", "unknown", "error", "crash", "wrong")
_LIMITS = ("--jobs", "2", "--timeout", "5")
_PATIENCE = 40
_OUTPUT = "output.txt"

Fault = Callable[[psutil.Process, Random], None]


def kill_workers(process: psutil.Process, random: Random) -> None:
    for _ in range(random.choice([1, 2, 100])):
        while not (workers := process.children(recursive=True)):
            _pause(process, 0.01)
        with suppress(psutil.NoSuchProcess):
            random.choice(workers).kill()
        _pause(process, random.random() / 20)


def fill_disk(process: psutil.Process, random: Random) -> None:
    """No file can grow past a random size, not even the one that takes the command's output."""
    size = int(2 ** random.uniform(0, 15))
    for each in process, *process.children(recursive=True):
        each.rlimit(resource.RLIMIT_FSIZE, (size, size))


def cap_memory(process: psutil.Process, random: Random) -> None:
    room = int(2 ** random.uniform(18, 28.5))
    for each in process, *process.children(recursive=True):
        each.rlimit(resource.RLIMIT_AS, (each.memory_info().vms + room,) * 2)


FAULTS: dict[str, Fault] = {"killed workers": kill_workers, "full disk": fill_disk, "capped memory": cap_memory}


def _pause(process: psutil.Process, seconds: float) -> None:
    time.sleep(seconds)
    if process.status() == psutil.STATUS_ZOMBIE:
        raise psutil.NoSuchProcess(process.pid)


def _used(process: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))


def run(command: str, folder: Path, fault: Fault, random: Random) -> int:
    """The fault strikes once the command has used a random processor time, and Python itself has started."""
    words = [sys.executable, "-B", "-m", "verify", *(word.format(EXAMPLES) for word in command.split())]
    with (folder / _OUTPUT).open("w") as output:
        child = subprocess.Popen([*words, *_LIMITS], cwd=folder, stdout=output, stderr=output)
    try:
        with suppress(psutil.NoSuchProcess):
            process, moment = psutil.Process(child.pid), random.uniform(0.1, 0.6)
            while _used(process) < moment:
                _pause(process, 0.01)
            fault(process, random)
        return child.wait(_PATIENCE)
    except subprocess.TimeoutExpired:
        child.kill()
        return child.wait()


def is_whole(path: Path) -> bool:
    data = path.read_bytes()
    try:
        match path.suffix:
            case ".cert" | ".json":
                json.loads(gzip.decompress(data) if path.suffix == ".cert" else data)
            case ".xml":
                ElementTree.fromstring(data)
            case ".html":
                return data.rstrip().endswith(b"</html>")
            case ".bnl":
                return data == _compiled()
    except ValueError, EOFError, OSError, ElementTree.ParseError:
        return False
    return path.suffix != ".tmp"


def _compiled() -> bytes:
    from verify import compile

    with tempfile.TemporaryDirectory() as folder:
        compile(EXAMPLES / "xor" / "net.json", path := Path(folder, "a.bnl"), flat=True)
        return path.read_bytes()


def outcome_of(code: int, expected: int, folder: Path) -> str:
    text = (folder / _OUTPUT).read_text(errors="replace")
    if not all(is_whole(path) for path in folder.rglob("*") if path.is_file()):
        return "wrong"
    if code in (0, 1):
        return "right verdict" if code == expected and text and "Traceback" not in text else "wrong"
    if "Traceback" in text or "internal error" in text:
        return "crash"
    # A suite gives 4 for a case whose process was killed.
    return {2: "error", 3: "unknown", 4: "error"}.get(code, "crash")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10, help="for each command and fault (default: 10)")
    parser.add_argument("--fault", choices=FAULTS, action="append", help="only these")
    arguments = parser.parse_args()
    tallies = defaultdict[str, Counter[str]](Counter)
    for fault in arguments.fault or FAULTS:
        for name, (command, expected) in COMMANDS.items():
            for seed in range(arguments.runs):
                with tempfile.TemporaryDirectory() as folder:
                    code = run(command, Path(folder), FAULTS[fault], Random(f"{name} {fault} {seed}"))
                    tallies[fault][outcome := outcome_of(code, expected, Path(folder))] += 1
                    if outcome in ("crash", "wrong"):
                        ending = Path(folder, _OUTPUT).read_text(errors="replace")[-400:]
                        print(f"{outcome}: {name}, {fault}, exit code {code}\n{ending}\n", file=sys.stderr)
    print(
        table(
            ("fault", *OUTCOMES),
            ([fault, *(str(tally[each]) for each in OUTCOMES)] for fault, tally in tallies.items()),
        )
    )
    return int(any(tally["wrong"] for tally in tallies.values()))


if __name__ == "__main__":
    sys.exit(main())
