"""A case from the entries of its expected.json, or of its table in a manifest."""

import os
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal, SupportsFloat, Union, get_args, get_origin, get_type_hints

from verify.api.equivalence import check_options
from verify.api.options import LoadOptions, PairOptions
from verify.errors import InputError
from verify.model.wording import listed, quoted, unknown
from verify.report.result import Verdict
from verify.solvers import Backend
from verify.suite.case import Case

SHARED_KEYS = ("verdict", "timeout", "memory", "tags", "options")
"""A manifest may give these once for all its cases."""
_REMARKS = ("description", "witness", "witness_differs_at_output", "counterexample")
_KEYS = ("name", "first", "second", "delay", *SHARED_KEYS, *_REMARKS)
_VERDICTS = [verdict.value for verdict in Verdict if verdict is not Verdict.UNKNOWN]
_OPTIONS = get_type_hints(PairOptions) | {"bound": int, "solver": Backend, "steady_states": bool}
_SIDE_OPTIONS = get_type_hints(LoadOptions)
_KINDS = {str: "text in quotes", int: "a whole number", bool: "true or false", Sequence: "a list", Mapping: "a table"}


def case_of(entries: Mapping[str, Any], name: str, folder: str, shared: Mapping[str, Any]) -> Case:
    """Paths start at the folder. The entries override the `shared` ones, but options and tags add up."""
    for key in entries:
        if key not in _KEYS:
            is_option = key.replace("-", "_") in _OPTIONS
            raise InputError(f'{quoted(key)} belongs in "options"' if is_option else unknown("key", key, _KEYS))
    options = _options(shared.get("options", {}), _OPTIONS) | _options(entries.get("options", {}), _OPTIONS)
    check_options(options.get("bound"), None, options.get("solver", "sat"), None)
    tags = [_checked("tags", each.get("tags", []), str | Sequence[str]) for each in (shared, entries)]
    entries = {**shared, **entries}
    verdict = _checked("verdict", entries.get("verdict", "bounded" if "bound" in options else "equivalent"), str)
    if verdict not in _VERDICTS:
        raise InputError(unknown("verdict", verdict, _VERDICTS))
    if (delay := entries.get("delay")) is not None:
        if delay != "undefined" and (type(delay) is not int or delay < 1):
            raise InputError('"delay": expected a whole number from 1 on, or "undefined"')
        if verdict not in (Verdict.EQUIVALENT, Verdict.BOUNDED) or options.get("steady_states"):
            raise InputError("only machines whose outputs are equivalent have a delay")
    case = Case(
        name,
        _file(entries, "first"),
        _file(entries, "second"),
        options,
        Verdict(verdict),
        delay,
        _seconds(entries["timeout"]) if "timeout" in entries else None,
        memory_bytes(entries["memory"]) if "memory" in entries else None,
        tuple(tag for each in tags for tag in ([each] if isinstance(each, str) else each)),
    )
    if any("\0" in path for path in case.paths):
        raise InputError("a file's name cannot hold a null character")
    return case.moved(lambda path: os.path.join(folder, path))


def memory_bytes(size: object) -> int:
    found = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([MGT])(?:I?B)?", str(size).strip().upper())
    if not found or not float(found[1]):
        raise InputError(f"the memory limit must be a size such as 500M or 2G, not {quoted(str(size))}")
    return int(float(found[1]) * 1024 ** (2 + "MGT".index(found[2])))


def _seconds(given: object) -> float:
    if isinstance(given, bool) or not isinstance(given, int | Decimal) or not float(Decimal(given)) > 0:
        raise InputError('"timeout": expected a number of seconds above 0')
    return float(Decimal(given))


def _file(entries: Mapping[str, Any], key: str) -> str:
    if key not in entries:
        raise InputError(f"{quoted(key)} is missing; it names a machine's file")
    return str(_checked(key, entries[key], str | Literal[0]))


def _options(given: object, kinds: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise InputError("expected a table of options")
    options = dict[str, Any]()
    for written, value in given.items():
        if (key := "renames" if written == "map" else written.replace("-", "_")) not in kinds:
            raise InputError(unknown("option", written, list(kinds)))
        if key in options:
            raise InputError(f"the option {quoted(written)} is given twice")
        if value is not None:
            options[key] = _options(value, _SIDE_OPTIONS) if key in ("a", "b") else _checked(written, value, kinds[key])
    return options


def _checked(key: str, value: object, kind: Any) -> Any:
    if not _fits(value, kind):
        raise InputError(f"{quoted(key)}: expected {' or '.join(dict.fromkeys(_described(kind)))}")
    return _exact(value)


def _exact(value: object) -> object:
    """A numeral such as 0.1 means what it does on the command line, and not the nearest float."""
    if isinstance(value, dict):
        return {key: _exact(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_exact, value))
    return str(value) if isinstance(value, Decimal) else value


def _fits(value: object, kind: Any) -> bool:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Union:
        return any(_fits(value, part) for part in parts)
    if origin is Literal:
        return any(type(value) is type(part) and value == part for part in parts)
    if origin is Mapping:
        return isinstance(value, dict) and all(_fits(each, parts[1]) for each in value.values())
    if origin is Sequence:
        return isinstance(value, list) and all(_fits(each, parts[0]) for each in value)
    if origin is tuple:
        return isinstance(value, list) and len(value) == len(parts) and all(map(_fits, value, parts, strict=True))
    return type(value) in ((int, Decimal) if kind is SupportsFloat else (kind,))


def _described(kind: Any) -> list[str]:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Union:
        return [text for part in parts for text in _described(part)]
    if origin is Literal:
        return [listed(list(map(str, parts)))]
    if origin in (Sequence, Mapping):
        return [f"{_KINDS[origin]} of {'texts' if parts[-1] is str else 'values'}"]
    return [_KINDS[kind]] if kind in _KINDS else []
