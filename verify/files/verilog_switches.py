"""Repairs the switches in RTLIL, Yosys's own format, before its `proc` pass takes them for what they seem."""

import re
from collections.abc import Iterator

from verify.errors import InputError
from verify.files.verilog_indexes import PART_REFUSAL, UNCHECKED_PART
from verify.model.wording import printable

_ADDRESS = re.compile(r"(?:assign|connect) ((?:\$\d+)?\$mem2reg_(?:rd|wr)\$\S*_ADDR(?:\[\S*)?) (.*)")
_LOW_BITS = re.compile(r"(\$\S+) \[(?:\d+:)?0\]")
_CHUNK = re.compile(r"([\\$]\S+)(?: \[(\d+)(?::(\d+))?\])?")
_CONSTANT = re.compile(r"\d+'[01]+")


def with_exact_switches(rtlil: str, source: str) -> str:
    return re.sub(r"(?ms)^(module [^\n]*)\n(.*?)^end$", lambda match: _module(match[1], match[2], source), rtlil)


def _module(header: str, body: str, source: str) -> str:
    lines = [line.strip(" ") for line in body.split("\n")]
    widths = {name: int(width or 1) for width, name in re.findall(r"(?m)^ *wire (?:width (\d+) )?.*?(\S+)$", body)}
    _widen_addresses(lines, widths, source)
    wires, processes = [], []
    # From the last, so that what is added moves no switch that is still to come.
    for start in reversed(range(len(lines))):
        if not lines[start].startswith("attribute \\parallel_case "):
            continue
        switch = next(at for at in range(start, len(lines)) if not lines[at].startswith("attribute "))
        if not lines[switch].startswith("switch "):
            continue
        lines[start] = ""
        *cases, end = _cases(lines, switch)
        arms = [lines[at] for at in cases if lines[at] != "case"]
        if _may_overlap(arms):
            # Arms overlap where the first that matches is not the last.
            first, last = f"$first_arm${start}", f"$last_arm${start}"
            size, numbered = len(arms).bit_length(), list(enumerate(arms, 1))
            for wire, order in (first, numbered), (last, numbered[::-1]):
                wires.append(f"wire width {size} {wire}")
                processes += [f"process {wire}$process", f"assign {wire} {size}'{0:0{size}b}", lines[switch]]
                processes += [f"{arm}\nassign {wire} {size}'{number:0{size}b}" for number, arm in order]
                processes += ["end", "end"]
            undefined = _undefine(lines[switch:end], widths)
            lines[end + 1 : end + 1] = [f"switch {first}", f"case {last}", "case", *undefined, "end"]
    return "\n".join([header, *wires, *lines, *processes, "end"])


def _cases(lines: list[str], switch: int) -> Iterator[int]:
    """The lines of its own cases, and then that of its end."""
    depth = 0
    for at in range(switch, len(lines)):
        word = lines[at].partition(" ")[0]
        depth += (word == "switch") - (word == "end")
        if not depth:
            yield at
            return
        if depth == 1 and word == "case":
            yield at


def _may_overlap(arms: list[str]) -> bool:
    labels = [label.strip() for arm in arms for label in arm.removeprefix("case ").split(",")]
    return len(arms) > 1 and not (all(map(_CONSTANT.fullmatch, labels)) and len(set(labels)) == len(labels))


def _undefine(lines: list[str], widths: dict[str, int]) -> list[str]:
    """Assignments of x to all that the lines assign to."""
    sizes = {}
    for line in lines:
        if target := re.match(r"assign (\{ .*?(?<= )\}|\S+(?: \[\S+\])?) ", line):
            for chunk in _CHUNK.finditer(target[1]):
                name, high, low = chunk.groups()
                sizes[chunk[0]] = int(high) - int(low or high) + 1 if high else widths[name]
    return [f"assign {chunk} {size}'{'x' * size}" for chunk, size in sizes.items()]


def _widen_addresses(lines: list[str], widths: dict[str, int], source: str) -> None:
    """Where an array has become registers, Yosys switches on the low bits of the index. This puts back all of it."""
    whole, place = {}, None
    for line in lines:
        if line.startswith("attribute \\src "):
            place = printable(re.sub(r'^.*?"(?:.*/)?([^/]*:\d+)\..*', r"\1", line))
        elif UNCHECKED_PART in line and not line.startswith("wire "):
            raise InputError(PART_REFUSAL, source, place)
        elif (address := _ADDRESS.fullmatch(line)) and _CHUNK.search(address[2]) and not _is_copy(address[2]):
            index = _LOW_BITS.fullmatch(address[2])
            if not index:
                cause = "cannot check this array's index; declare the array with reg or wire, and use its plain name"
                raise InputError(cause, source, printable(address[1]))
            whole[f"switch {address[1]}"] = whole[f"switch {address[2]}"] = index[1]
    for at, line in enumerate(lines):
        if wire := whole.get(line):
            lines[at] = f"switch {wire}"
            for case in _cases(lines, at):
                if bits := lines[case].partition("'")[2]:
                    lines[case] = f"case {widths[wire]}'{bits.zfill(widths[wire])}"


def _is_copy(signal: str) -> bool:
    """Branches hand an address on from one temporary to the next."""
    return bool(re.fullmatch(r"(?:\$\d+)?\$mem2reg_\S*_ADDR(?:\[\S*)?", signal))
