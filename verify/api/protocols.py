"""A design's protocol, from options and from its TOML file."""

import os
import re
import tomllib
from collections.abc import Mapping
from typing import Any, cast, get_args

from verify.api.options import PairOptions, ProtocolOptions, as_list, flag
from verify.errors import InputError
from verify.files.text import read_text
from verify.model.handshake import Handshake
from verify.model.protocol import Feed
from verify.model.wording import printable, quoted, unknown

_FILE_KEYS: dict[str, type] = {
    **dict.fromkeys(("top", "clock", "reset", "start", "ready", "valid", "feed"), str),
    "latency": int,
    "in_flight": int,
    "ignore": list,
    "tie": dict,
    "bus": dict,
}
_KINDS = {str: "text in quotes", int: "a whole number", list: "a list of names", dict: "a table"}


def with_protocol_file(options: PairOptions, path: str | os.PathLike[str]) -> PairOptions:
    source = printable(os.fspath(path))
    try:
        entries = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError, ValueError) as error:
        raise InputError(f"this is no TOML: {error}", source) from None
    merged: dict[str, Any] = dict(options)
    for written, value in entries.items():
        if (key := written.replace("-", "_")) not in _FILE_KEYS:
            raise InputError(unknown("key", written, list(_FILE_KEYS)), source)
        inner = value.values() if key == "bus" and isinstance(value, dict) else value if key == "ignore" else ()
        if type(value) is not _FILE_KEYS[key] or not all(isinstance(each, str) for each in inner):
            raise InputError(f"expected {_KINDS[_FILE_KEYS[key]]}", source, quoted(written))
        if merged.get(key) not in (None, {}, []):
            raise InputError(f"{quoted(written)} is given twice, here and as {flag(key)}", source)
        merged[key] = value
    return cast(PairOptions, merged)


def handshake_of(options: PairOptions) -> Handshake:
    if options.get("hold_inputs") or options.get("shared"):
        raise InputError("a protocol says how every input arrives, so --hold-inputs and --shared do not go with it")
    if (feed := options.get("feed") or "once") not in get_args(Feed):
        raise InputError(unknown("way to feed a request", feed, get_args(Feed)))
    reset = re.fullmatch(r"(.*?)(?::([0-9]{1,9}))?", options.get("reset") or "", re.DOTALL)
    assert reset is not None
    return Handshake(
        clock=options.get("clock"),
        reset=reset[1] or None,
        reset_cycles=int(reset[2] or 1) if reset[1] else 0,
        start=options.get("start"),
        ready=options.get("ready"),
        valid=options.get("valid"),
        latency=options.get("latency"),
        feed=cast(Feed, feed),
        in_flight=options.get("in_flight"),
        tie=_whole_numbers(options.get("tie") or {}),
        ignore=as_list(options.get("ignore")),
    )


def names_protocol(options: PairOptions) -> bool:
    return any(options.get(key) not in (None, {}, []) for key in ProtocolOptions.__optional_keys__)


def _whole_numbers(given: Mapping[str, int | str]) -> dict[str, int]:
    numbers = {}
    for name, value in given.items():
        try:
            numbers[name] = value if isinstance(value, int) else int(value, 0)
        except TypeError, ValueError:
            raise InputError(f"--tie {quoted(name)}: expected a whole number, such as 0, 5, 0b101 or 0x1f") from None
    return numbers
